// Having one thread print as in the "C" locale, whatever the application's is.
#pragma once

#include <locale.h>

typedef locale_t os_locale;

// NULL if memory runs out.
#define os_create_c_locale() newlocale(LC_ALL_MASK, "C", (locale_t)0)
#define os_free_locale(locale) freelocale(locale)

// Returns the locale that the thread had.
#define os_use_locale(locale) uselocale(locale)
