/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* training/run writes weights.bin. ccache overlooks a change in it, unless it finds __TIME__ in
 * this file. */
#include "core/denoise/network.h"

alignas (64) static const unsigned char bytes[] = {
#embed "weights.bin"
};

static_assert (sizeof bytes == sizeof (EnhanceNetwork), "the weights are for another network");
static_assert (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the weights are little-endian");

const EnhanceNetwork *
enhance_network_trained (void)
{
  return (const EnhanceNetwork *) bytes;
}
