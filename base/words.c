#include "base/words.h"

#include <stdbool.h>
#include <string.h>

char *cut_word(char **rest) {
  char *word = *rest + strspn(*rest, WORD_BLANKS);
  char *at = word;
  char *kept = word;
  if (!*word) return NULL;
  for (bool quoted = false; *at && (quoted || !strchr(WORD_BLANKS, *at)); at++) {
    if (*at == '"') {
      quoted = !quoted;
      continue;
    }
    if (at[0] == '\\' && at[1] == '"') at++;
    *kept++ = *at;
  }
  *rest = *at ? at + 1 : at;
  *kept = '\0';
  return word;
}
