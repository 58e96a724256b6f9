#include "compiler/embedding.h"

#include <string.h>

enum { BYTES_IN_A_LINE = 64 };

// With all three digits, an escape cannot run on into the next byte. A ? could start a trigraph.
static void write_byte(unsigned char byte, struct buffer *text) {
  if (byte >= ' ' && byte <= '~' && !strchr("\"\\?", byte)) {
    buffer_append(text, &byte, 1);
    return;
  }
  char escape[] = {'\\', (char)('0' + (byte >> 6)), (char)('0' + (byte >> 3 & 7)),
                   (char)('0' + (byte & 7))};
  buffer_append(text, escape, sizeof escape);
}

// Compilers read a long string many times faster than a list of numbers.
void write_embedding(const char *name, struct slice bundle, struct buffer *text) {
  buffer_print(text,
               "#include \"%s.h\"\n"
               "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
               "const size_t %s_size = %zu;\n"
               "const char %s[] = \"",
               name, name, bundle.length, name);
  for (size_t i = 0; i < bundle.length; i++) {
    if (i % BYTES_IN_A_LINE == 0) buffer_print(text, "\"\n\"");
    write_byte((unsigned char)bundle.start[i], text);
  }
  buffer_print(text, "\";\n");
}
