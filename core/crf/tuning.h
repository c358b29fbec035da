/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* crf's tuned constants. Weights are of evidence, which is positive for the foreground. Tolerances
 * are squared distances of colour, as multiples of color-sigma squared. */
#pragma once

/* Up to so many pixels, a cell is a pixel and the automatic radius is so many cells. Beyond that,
 * both grow with the frame's side. */
#define ENHANCE_CRF_REFERENCE_PIXELS (640.0f * 360.0f)
#define ENHANCE_CRF_REFERENCE_RADIUS 10.0f
#define ENHANCE_CRF_REACH 1.4f /* of the colour model's taps, in radii */
#define ENHANCE_CRF_TURN                                                  \
  1.1f /* radians by which they turn, so each iteration hears other cells \
        */

/* Alpha is certain from so many levels off the middle, since networks rarely say 0 or 1. */
#define ENHANCE_CRF_CERTAIN_ALPHA 107.0f
#define ENHANCE_CRF_BAND 0.999f /* outside the band, the blurred mask is at least this sure */
#define ENHANCE_CRF_SURE 0.85f  /* the belief from which alpha comes out as 0 or 255 */
#define ENHANCE_CRF_SLACK 3     /* pixels by which an edge may move out of a tile's cells */

/* How many times as much as luma a squared difference of chroma counts, in votes and in links. */
#define ENHANCE_CRF_VOTE_CHROMA 20.0f
#define ENHANCE_CRF_LINK_CHROMA 3.0f
#define ENHANCE_CRF_SMEAR_TOLERANCE 300.0f  /* the squared slope of chroma that quarters both */
#define ENHANCE_CRF_CHROMA_TOLERANCE 100.0f /* squared levels of luma that share their chroma */

#define ENHANCE_CRF_UNLIKELY 0.0013f /* the likelihood of a colour that no tap has */
#define ENHANCE_CRF_FEW_TAPS 0.15f   /* a label with fewer taps than this is absent */
#define ENHANCE_CRF_HALF_FREE 0.04f  /* the squared uncertainty at which a vote counts half */

#define ENHANCE_CRF_LINK_TOLERANCE 0.06f /* at which a link has half its strength */
#define ENHANCE_CRF_LINK_TEXTURE 0.05f   /* the share of the contrast all round that adds to that */
#define ENHANCE_CRF_LINK_CROWDING 0.18f  /* how far many strong links weaken each other */

/* On the lattice. Softening keeps the evidence of a certain belief finite. */
#define ENHANCE_CRF_MASK_WEIGHT 1.8f
#define ENHANCE_CRF_BLURRED_WEIGHT 0.05f
#define ENHANCE_CRF_BLURRED_SOFTENING 0.0005f
#define ENHANCE_CRF_LINK_WEIGHT 1.1f
#define ENHANCE_CRF_FIRST_VOTE_WEIGHT 2.5f /* of the colour, in the first iteration */
#define ENHANCE_CRF_FINAL_VOTE_WEIGHT 0.6f
#define ENHANCE_CRF_LONE_PROGRESS 0.4f   /* where an only iteration lies between those two */
#define ENHANCE_CRF_LAST_WEIGHT 2.0f     /* of the last frame's belief */
#define ENHANCE_CRF_LAST_TAP_WEIGHT 5.0f /* of its likelihoods */
#define ENHANCE_CRF_STILL_TOLERANCE 2.5f /* a change of colour that halves its belief's weight */
#define ENHANCE_CRF_JITTER 0.5f          /* a greater change of the blurred mask is motion */

/* The same on the edge's pixels, where the lattice takes the mask's place. */
#define ENHANCE_CRF_EDGE_LATTICE_WEIGHT 0.3f
#define ENHANCE_CRF_EDGE_LATTICE_SOFTENING 0.12f
#define ENHANCE_CRF_EDGE_LINK_WEIGHT 5.5f
#define ENHANCE_CRF_EDGE_VOTE_WEIGHT 0.5f
#define ENHANCE_CRF_EDGE_TOLERANCE 2.0f /* of the vote */
#define ENHANCE_CRF_EDGE_LAST_WEIGHT 13.0f
#define ENHANCE_CRF_EDGE_STILL_TOLERANCE 0.35f
