#include "base/words.h"

#include <stdbool.h>
#include <string.h>

size_t read_word(const char **text, char *word) {
  const char *at = *text;
  size_t length = 0;
  for (bool quoted = false; *at && (quoted || !strchr(WORD_BLANKS, *at)); at++) {
    if (*at == '"') {
      quoted = !quoted;
      continue;
    }
    if (at[0] == '\\' && at[1] == '"') at++;
    if (word) word[length] = *at;
    length++;
  }
  *text = at;
  return length;
}
