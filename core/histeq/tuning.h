/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* histeq's tuned constants. Levels are 8-bit levels. Tones and shares run from 0 to 1. */
#pragma once

/* The share of its contrast that every part of the range keeps: under the base curve, and under a
 * tile's. Lower values allow a brighter picture, and make a lit subject in the dark paler. */
#define ENHANCE_HISTEQ_BASE_SLOPE 0.44f
#define ENHANCE_HISTEQ_TILE_SLOPE 0.42f
/* The same outside the occupied range, where a clip-limit spreads that. */
#define ENHANCE_HISTEQ_SPREAD_SLOPE 0.36f

/* Levels to which these may grow: noise anywhere, noise where a picture is darkest, and the steps
 * between a codec's flat blocks. */
#define ENHANCE_HISTEQ_VISIBLE_NOISE 8.0f
#define ENHANCE_HISTEQ_VISIBLE_DARK_NOISE 14.0f
#define ENHANCE_HISTEQ_VISIBLE_BLOCKS 9.5f
/* The gain that even a perfect picture does not exceed, unless max-gain says so. */
#define ENHANCE_HISTEQ_MOST_GAIN 24.0f

/* The tones towards which a picture's shadows and its highlights are lifted. */
#define ENHANCE_HISTEQ_SHADOW_TONE 0.35f
#define ENHANCE_HISTEQ_HIGHLIGHT_TONE 0.84f
/* How far past the shoulder the highlights may aim. Higher values are brighter and flatter. */
#define ENHANCE_HISTEQ_OVERSHOOT 1.04f
/* The multiple of the middle tone from which a highlight is a lamp, and sets no exposure. */
#define ENHANCE_HISTEQ_LAMP 20.0f
/* A scene that needs more than this gain to get there keeps a share of the remaining stops, so that
 * night still looks like night. */
#define ENHANCE_HISTEQ_FULL_GAIN 3.2f
#define ENHANCE_HISTEQ_MOOD 0.3f
/* The exponent of the power law for the darkest scenes. Lower values lift deep shadows more. */
#define ENHANCE_HISTEQ_EXPONENT 0.62f
/* The slope at black, over the gain of the shadows. Higher values make blacks milky. */
#define ENHANCE_HISTEQ_TOE 3.0f
/* The most that black could be lifted in a scene with lit parts, which should stay as they are. */
#define ENHANCE_HISTEQ_LIT_LIFT 0.32f

/* The most by which the veiled blacks of a picture are lowered. */
#define ENHANCE_HISTEQ_VEIL 0.03f

/* Local contrast: the share that is added in any picture, and at most where the base curve is flat.
 * Differences of more than the reach, in tones, are edges and gain nothing, so have no halo. */
#define ENHANCE_HISTEQ_LEAST_BOOST 0.3f
#define ENHANCE_HISTEQ_MOST_BOOST 0.6f
#define ENHANCE_HISTEQ_BOOST_REACH 0.25f

/* Shares of the output that are kept for what is colder and warmer than most of a raw frame. */
#define ENHANCE_HISTEQ_FOOTROOM 0.025f
#define ENHANCE_HISTEQ_HEADROOM 0.125f
/* The share of a raw frame's range, at either end, that is still mapped as steadily as the rest. */
#define ENHANCE_HISTEQ_OUTLIER_MARGIN 0.04f
/* The tone towards which a spread range's mean is bent, and the most slope that its end gains. */
#define ENHANCE_HISTEQ_SPREAD_TONE 0.45f
#define ENHANCE_HISTEQ_MOST_BEND 6.0f

/* Levels of luma under which colour gains less than the luma does: in clean video, and where a
 * codec has left blocks, whose colours would show as blotches. */
#define ENHANCE_HISTEQ_COLOUR_TOE 4.0f
#define ENHANCE_HISTEQ_BLOCKY_COLOUR_TOE 24.0f
/* The level of luma from which no offset is taken from the chroma. */
#define ENHANCE_HISTEQ_TINT_END 32.0f
/* The largest gain of a channel in white balance. The rest is taken from the luma. */
#define ENHANCE_HISTEQ_CHANNEL_GAIN 1.5f

/* Levels by which the mapping may move per time constant while most of the picture is still: under
 * one a frame at the default smoothing and 25 frames a second. */
#define ENHANCE_HISTEQ_SLEW 12.0f
/* How many times as slowly the exposure follows then, so that a blinking lamp averages out. */
#define ENHANCE_HISTEQ_PATIENCE 4.0f
/* Output levels by which most zones may drift before the mapping hurries, and by which it hurries
 * as much as it can. */
#define ENHANCE_HISTEQ_STILL 3.0f
#define ENHANCE_HISTEQ_DRIFTING 14.0f
