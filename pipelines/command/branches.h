/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Plans the outputs' pipeline: from each track, through the filters, to every output. */
#pragma once

#include "output.h"

/* Besides the sources trackN, the pipeline has these names:
 *   backlog    the queue that drops a live input's frames when the machine is too slow
 *   enhanced   the tee after the filters
 *   gate_N     each queue in which sound or subtitles wait for a muxer
 *   parser_N   each parser of encoded video
 *   muxer_N    each muxer */
Plan *branches_plan (const Input *input, const Programme *programme, GPtrArray *outputs,
    const Options *options, GError **error);
