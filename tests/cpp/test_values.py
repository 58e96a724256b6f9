"""values.c, as C and as C++, with each compiler. Optimising changes what they call a constant."""

import itertools

from support import SOURCE, ProgramTest

STRICT = ["-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror", f"-I{SOURCE}/include"]
FILE = SOURCE / "tests" / "cpp" / "values.c"
LANGUAGES = [("-xc", "-std=c99"), ("-xc++", "-std=c++11"), ("-xc++", "-std=c++20")]


class Values(ProgramTest):
    def test_lvalues_keep_their_addresses_and_constants_get_lasting_ones(self) -> None:
        for cc, language, level in itertools.product(("gcc", "clang"), LANGUAGES, ("-O0", "-O2")):
            with self.subTest(cc=cc, language=language, level=level):
                self.execute(cc, *language, level, *STRICT, FILE, "-lstdc++", "-o", "values")
                self.execute(self.folder / "values")

    def test_what_would_dangle_does_not_compile(self) -> None:
        for cc, language in itertools.product(("gcc", "clang"), LANGUAGES[:2]):
            options = [*language, "-O2", *STRICT, "-DMISTAKE", "-fsyntax-only"]
            result = self.execute(cc, *options, FILE, status=1)
            self.assertRegex(result.stderr, "lvalue required|address of an rvalue|constant number")
