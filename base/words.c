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

char *cut_word(char **rest) {
  char *word = *rest + strspn(*rest, WORD_BLANKS);
  if (!*word) return NULL;
  const char *end = word;
  size_t length = read_word(&end, word);
  *rest = word + (end - word) + (*end != '\0');
  word[length] = '\0';
  return word;
}
