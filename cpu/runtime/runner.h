/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Runs one operation on the CPU: owns its state and memory, and chooses its threads. */
#pragma once

#include "cpu/runtime/operation.h"

typedef struct EnhanceCpuRunner EnhanceCpuRunner;

/* Supplies the setup's arena. Returns NULL if memory ran out. */
EnhanceCpuRunner *enhance_cpu_runner_new (const EnhanceCpuOperation *operation, EnhanceSetup setup);
void enhance_cpu_runner_free (EnhanceCpuRunner *runner);

/* With @threads 0, takes as many of the cores that other runners leave as the work can use. */
void enhance_cpu_runner_process (EnhanceCpuRunner *runner, const EnhanceJob *job, int threads);
