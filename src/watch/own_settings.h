/* What the program itself does about persistence. Such a program is left alone, and is warned of
 * settings that can have no effect. One that only clears persistence, or lowers the set-aside, has
 * none. */
#pragma once

#include "base/text.h"
#include "device/cuda/driver.h"

#include <stdint.h>

void own_settings_note_limit(uint64_t before_bytes, uint64_t bytes);
void own_settings_note_window(const CUaccessPolicyWindow *window);
void own_settings_note_kernel(
    const char *name); /* that it loads, which may be that of l2chase_pin */
bool own_settings_exist(void);
/* Warnings, or "". Ask once the program's steps have begun, and so it has set up all that it will.
 */
struct phrase own_settings_idle_window(void);
struct phrase own_settings_idle_set_aside(void);
