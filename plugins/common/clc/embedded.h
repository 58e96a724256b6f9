// Texts that the build embeds.
#ifndef ANYDEV_PLUGINS_COMMON_CLC_EMBEDDED_H
#define ANYDEV_PLUGINS_COMMON_CLC_EMBEDDED_H

// The macros that every program starts with.
extern const char clc_predefined[];

// The built-ins that every translation starts with.
extern const char clc_prelude[];

#endif
