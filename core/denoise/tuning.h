/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The denoiser's tuned constants. Variances are shares of one frame's noise variance. */
#pragma once

/* A residual is a mismatch where its energy passes these multiples of what noise explains, and then
 * counts with these weights: in the first level, the second, and the cells' means. Higher margins
 * and lower weights average longer, and risk trails. */
#define ENHANCE_FINE_MARGIN 1.3f
#define ENHANCE_FINE_WEIGHT 0.9f
#define ENHANCE_MIDDLE_MARGIN 1.6f
#define ENHANCE_MIDDLE_WEIGHT 0.4f
#define ENHANCE_MEAN_MARGIN 1.8f
#define ENHANCE_MEAN_WEIGHT 0.4f

/* Light changes more than detail does, so the residual's mean over 3x3 cells has its own gain. */
#define ENHANCE_DRIFT_MARGIN 6.0f /* the multiple of the noise from which that gain rises */
#define ENHANCE_DRIFT_LEAST 0.2f  /* the gain below that */
#define ENHANCE_DRIFT_EXCUSE 0.5f /* the share of the drift that is no mismatch */

#define ENHANCE_VARIANCE_MOVED 0.01f   /* added by moving the average */
#define ENHANCE_VARIANCE_OUTSIDE 3.0f  /* of what comes from beyond the edge */
#define ENHANCE_VARIANCE_MISMATCH 0.2f /* added per unit of mismatch */
#define ENHANCE_LEAST_GAIN 0.02f /* of a new frame; with none, slow changes would never get in */

/* A coefficient of the first, second or a later level goes wholly where the energy around it is
 * below so many noise variances. */
#define ENHANCE_THRESHOLD_1 2.8f
#define ENHANCE_THRESHOLD_2 1.8f
#define ENHANCE_THRESHOLD_3 1.7f
#define ENHANCE_THRESHOLD_DIAGONAL 1.25f /* times those, since pictures have little there */

/* The samples along a side that a picture needs for the network to have enough patches. */
#define ENHANCE_LEAST_INFERRED_SIDE 64
/* The factor by which the meter's variance must change in a frame for the network to start afresh.
 */
#define ENHANCE_SUDDEN_CHANGE 2.0f
/* The meter is believed up to these multiples of the network's variance, without a past and with
 * one, plus so many squared levels, which are too few for the network to judge. */
#define ENHANCE_METER_LEAD 3.0f
#define ENHANCE_CONFIRMED_LEAD 10.0f
#define ENHANCE_FAINTEST 0.25f
/* The network's variances stay under 2 to this power, in squared levels, while no more than the
 * first share of the patches look like noise. From the second share on, they may be that multiple
 * of the meter's. Lower values protect fine patterns, and leave more blotches. */
#define ENHANCE_FAINT_OCTAVES 3.0f
#define ENHANCE_NETWORK_LEAD 1000.0f
#define ENHANCE_FAINT_SHARE 0.15f
#define ENHANCE_STRONG_SHARE 0.55f
/* Nor do they ever pass 2 to this power in the first level, and so much more in each further one.
 * What is finer and stronger is either white noise, which the meter finds, or a pattern. */
#define ENHANCE_STRONG_OCTAVES 5.5f
#define ENHANCE_STRONG_CHROMA_OCTAVES 8.0f /* enlarging it from 4:2:0 gathers its noise */
#define ENHANCE_OCTAVES_PER_LEVEL 1.5f
