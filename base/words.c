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

// Backslashes at the end stay outside the quotes, or the last would escape the closing one.
void put_word(struct buffer *text, const char *word) {
  size_t quoted = strlen(word);
  while (quoted && word[quoted - 1] == '\\') {
    quoted--;
  }
  buffer_print(text, "\"");
  for (size_t i = 0; i < quoted; i++) {
    if (word[i] == '"') buffer_print(text, "\\");
    buffer_append(text, word + i, 1);
  }
  buffer_print(text, "\"%s ", word + quoted);
}
