/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The analysis's tuned constants. Levels are 8-bit levels. */
#pragma once

/* The survey. Levels between nearby samples from which they show texture, and from which they show
 * the edge of a graphic or a lamp. */
#define ENHANCE_SURVEY_TEXTURE 1.5f
#define ENHANCE_SURVEY_EDGE 64.0f
/* Levels between flat areas above which they are the picture's own, and not a codec's. */
#define ENHANCE_SURVEY_LARGEST_BLOCK_STEP 8
/* The chroma that may be an offset in the dark, as a share of the range. */
#define ENHANCE_SURVEY_TINT (2.5f / 224)

/* The share of a picture that may lie above white without adding a bit to its depth. */
#define ENHANCE_DEPTH_OUTLIERS (1.0f / 32)

/* A cut surprises this share of the regions that vote. A region is surprised by a change of that
 * share of its contrast, and counts as still below the last share of what would surprise it. */
#define ENHANCE_CUT_SHARE 0.6f
#define ENHANCE_CUT_CONTRAST 0.5f
#define ENHANCE_CUT_STILL 0.2f
/* Levels of change that surprise a zone in a flat picture, and in any picture. */
#define ENHANCE_CUT_FLAT_LEVELS 6.0f
#define ENHANCE_CUT_OBVIOUS_LEVELS 14.0f
/* The multiple of the coarse noise's variance that a patch's residual may have besides. */
#define ENHANCE_CUT_NOISE_MARGIN 0.22f

/* Motion. In noise variances: what a match pays per sample that it strays from its parent, for at
 * most ENHANCE_STRAY_LIMIT samples, and the pull of the parent on its fraction. */
#define ENHANCE_STRAY_COST 6.5f
#define ENHANCE_SCAN_COST 26.0f /* in its place at eighth size, where many tries let noise win */
#define ENHANCE_STRAY_LIMIT 4.0f
#define ENHANCE_PARENT_PULL 50.0f
#define ENHANCE_FIT_PRIOR 2.0f    /* the inverse variance of a vector where there is no detail */
#define ENHANCE_VOTE_WEIGHT 0.6f  /* of a neighbour that agrees; higher gives smoother fields */
#define ENHANCE_VOTE_REACH 10.0f  /* squared samples apart at which that is down to a quarter */
#define ENHANCE_STILL_BELOW 18.0f /* squared standard errors within which a vector becomes 0 */

/* Noise. Quarters of a patch that differ by this factor are not just noise. */
#define ENHANCE_UNEVEN 6.0f
/* Moving a texture leaves an error. Where a patch has this many times its residual's fine energy,
 * the residual may be all that, and says nothing about noise. */
#define ENHANCE_TOO_DETAILED 7.0f
#define ENHANCE_SETTLING_SECONDS 0.3f /* the time constant of a steady estimate */
/* How fast a band's estimate falls as its patches differ too much. */
#define ENHANCE_SUSPICION 3.0f
#define ENHANCE_CHANCE 0.5f /* over the root of their number: how much quantiles vary anyway */

/* How far the patches are believed. All are ratios of variances; higher ones remove more. */
typedef struct {
  int reading;      /* the index into EnhancePatch.readings */
  float edge_share; /* of the finest edge band in the curve, beside the diagonal one */
  float tone_slack; /* how much more noise a tone may have than a darker one and shot noise give */
  float tone_rise;  /* and how much more per step towards black, where gamma amplifies it */
  float unevenness; /* how much more a band's patches may differ than those of pure noise do */
  float first_rise; /* the most from the finest diagonal band to the finest edge band */
  float band_slack; /* how far a coarser band may pass what the finer ones imply */
} EnhanceTrust;

#define ENHANCE_TRUST_WITH_PAST \
  { .reading = 1,               \
    .edge_share = 0.5f,         \
    .tone_slack = 2,            \
    .tone_rise = 1.6f,          \
    .unevenness = 1.7f,         \
    .first_rise = 12,           \
    .band_slack = 2 }
#define ENHANCE_TRUST_ALONE \
  { .reading = 0,           \
    .edge_share = 0.03f,    \
    .tone_slack = 1.1f,     \
    .tone_rise = 1.25f,     \
    .unevenness = 1,        \
    .first_rise = 6,        \
    .band_slack = 1 }
