// Taking the comments out of source text, so that what they say is not taken for a directive.
#pragma once

// Overwrites with spaces each comment that every compiler would take for one, and leaves the rest.
// Continued lines must have been joined.
void comments_blank(char *text);
