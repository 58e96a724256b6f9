// Texts that the build embeds.
#pragma once

// The macros that every program starts with.
extern const char clc_predefined[];

// The built-ins that every translation starts with.
extern const char clc_prelude[];
