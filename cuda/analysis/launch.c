/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cuda/analysis/launch.h"

#include "cuda/analysis_measure.fatbin.h"
#include "cuda/analysis_pyramid.fatbin.h"
#include "cuda/analysis_search.fatbin.h"

void
enhance_share_out (EnhanceShares *shares, EnhanceCudaGrid *grid, int c, int columns, int rows)
{
  shares->firsts[c] = grid->blocks[0];
  shares->columns[c] = columns;
  grid->blocks[0] += columns * rows;
  for (int later = c + 1; later < 3; later++)
    shares->firsts[later] = INT32_MAX;
}

EnhanceCudaGrid
enhance_grid_of_threads (int threads)
{
  return (EnhanceCudaGrid){ .blocks = { enhance_div_up (threads, ENHANCE_SHEET_THREADS) },
    .threads = { ENHANCE_SHEET_THREADS },
    .early = true };
}

EnhanceCudaGrid
enhance_grid_of_cells (const EnhancePyramids *pyramids, EnhanceShares *shares)
{
  EnhanceCudaGrid grid = { .threads = { ENHANCE_CELLS_X, ENHANCE_CELLS_Y } };

  for (int c = 0; c < pyramids->picture.colours; c++) {
    const EnhanceSheet *cells = &pyramids->components[c].scales[2];

    enhance_share_out (shares, &grid, c, enhance_div_up (cells->width, ENHANCE_CELLS_X),
        enhance_div_up (cells->height, ENHANCE_CELLS_Y));
  }
  return grid;
}

EnhanceCudaAnalysis
enhance_cuda_analysis_open (EnhanceCudaQueue *queue)
{
  static const char *const searches[] = { NULL, "search_half", "search_quarter", "search_eighth" };
  EnhanceCudaAnalysis analysis = { queue };

  analysis.import = enhance_cuda_kernel (queue, analysis_pyramid_fatbin, "import_frame");
  for (int scale = 1; scale < ENHANCE_SCALES; scale++)
    analysis.search[scale] = enhance_cuda_kernel (queue, analysis_search_fatbin, searches[scale]);
  analysis.vote = enhance_cuda_kernel (queue, analysis_search_fatbin, "vote");
  analysis.measure = enhance_cuda_kernel (queue, analysis_measure_fatbin, "measure");
  return analysis;
}

void
enhance_cuda_build_pyramids (const EnhanceCudaAnalysis *analysis, const EnhancePyramids *pyramids)
{
  EnhanceCudaPyramids argument = { *pyramids };

  enhance_cuda_launch (analysis->queue, analysis->import,
      enhance_grid_of_cells (pyramids, &argument.shares), &argument);
}

void
enhance_cuda_search (const EnhanceCudaAnalysis *analysis, const EnhanceMotion *motion, int scale)
{
  int targets = enhance_targets_along (motion->macroblocks_x, scale) *
      enhance_targets_along (motion->macroblocks_y, scale);
  int threads = scale == ENHANCE_SCALES - 1 ? ENHANCE_SHEET_THREADS : ENHANCE_TARGET;

  enhance_cuda_launch (analysis->queue, analysis->search[scale],
      enhance_grid_of_threads (targets * threads), motion);
}

void
enhance_cuda_vote (const EnhanceCudaAnalysis *analysis, const EnhanceMotion *motion)
{
  enhance_cuda_launch (analysis->queue, analysis->vote,
      enhance_grid_of_threads (motion->macroblocks_x * motion->macroblocks_y), motion);
}

void
enhance_cuda_measure (const EnhanceCudaAnalysis *analysis, const EnhanceNoiseMeter *meter)
{
  EnhanceCudaMeter argument = { *meter };
  EnhanceCudaGrid grid = enhance_grid_of_threads (0);

  for (int c = 0; c < meter->pyramids.picture.colours; c++)
    enhance_share_out (&argument.shares, &grid, c,
        enhance_div_up (
            meter->components[c].patches_x * ENHANCE_PATCH_CELLS, ENHANCE_SHEET_THREADS),
        meter->components[c].patches_y);
  if (grid.blocks[0])
    enhance_cuda_launch (analysis->queue, analysis->measure, grid, &argument);
}
