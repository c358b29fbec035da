/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "command.h"

/* Registers "sidebyside", which joins the frames of its pads "before" and "after". */
void compare_register (void);
