/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs an operation without an element, in memory that the test can read between its passes.
 *
 * A test links with --wrap for the filter's schedule, and brackets each pass like this:
 *
 *   lab_mark ();
 *   run the back end's pass
 *   if (lab_rewind ())
 *     run the pass in plain C, and call lab_assert_same() on what it wrote
 *   lab_resume ();
 */
#pragma once

#include "gst/base/filter.h"
#include "tests/support/rig.h"

/* Adds PATH/baseline, PATH/avx2, PATH/avx512 and PATH/cuda. Those that this machine lacks are
 * skipped. */
void lab_add (const char *path, GTestFunc test);

/* One operation is open at a time. @settings stay valid until lab_close(). */
void lab_open (const GstEnhanceOperation *operation, GstVideoInfo info, const void *settings);
/* On the CPU it uses three threads. The job has a report and an output. */
void lab_process (const Image *image);
void lab_close (void);
/* The instruction set of the running test. */
EnhanceIsa lab_isa (void);

/* All threads of a back end call these three. lab_rewind() puts the memory back as it was at the
 * last mark, and returns TRUE on one thread. lab_resume() restores the back end's result. */
void lab_mark (void);
gboolean lab_rewind (void);
void lab_resume (void);

/* Whether these bytes are what the back end left there. */
void lab_assert_same_at (const void *start, size_t bytes, const char *what);
#define lab_assert_same(start, count) lab_assert_same_at (start, (count) * sizeof *(start), #start)
void lab_assert_same_plane (const EnhancePlane *plane);
