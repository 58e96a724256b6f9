// Config files: their syntax, their layers and their limits.
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/harness.h"

// To the core this is another maker's plugin, which declares its keys.
#define DECLARING(name) "[plugin " name "]\npath = " CPU_PLUGIN "\n"

static anydev_status start(void) {
  int count;
  return anydev_device_count(&count);
}

// Each of these says "use only the backend acme, whose device is named R2 #2".
static const char *const saved_forms[] = {
    "[anydev]\nbackend=acme\n" FAKE("acme") "name0 = \"R2 #2\"\n",
    "\xef\xbb\xbf[anydev]\r\nbackend = acme\r\n\r\n[plugin acme]\r\npath = " FAKE_PLUGIN
    "\r\nname0 = 'R2 #2'",
    "[anydev]\rbackend = acme\r[plugin acme]\rpath = " FAKE_PLUGIN "\rname0 = 'R2 #2'\r",
    "\t[ AnyDev ]\t\n\tBACKEND\t=\tACME\t\n[PLUGIN\t\"Acme\"]\nPath = '" FAKE_PLUGIN
    "'\nENABLED = Yes\nName0 = \"R2 #2\"  \n",
    "# caf\xe9\n; note\n[anydev] # x\nbackend = acme ; , cpu\n" FAKE(
        "acme") "name0 = \"R2 #2\" ; x\n",
    "[anydev]\nbackend\xc2\xa0=\xc2\xa0\"acme\", 'hip'\n\xef\xbb\xbf" FAKE(
        "acme") "name0 = 'R2 #2'\n",
    "[anydev]\nbackend = cpu\nbackend =\ndevice_selector = hip:* ; acme:* # ;cpu:*\n" FAKE(
        "acme") "name0 = 'R2 #2'\n",
};

TABLE_TEST(a_file_works_however_it_was_saved, saved_forms) {
  use_config(saved_forms[_i]);
  ck_assert_str_eq(listed_ids(), "acme:0");
  ck_assert_str_eq(anydev_device_get_info(anydev_default_device())->name, "R2 #2");
}

static const struct {
  const char *text, *message;
} mistakes[] = {
    {"[anydev]\n\nbakend = cpu\n",
     "test.conf:3: unknown key \"bakend\"; the nearest is \"backend\""},
    {"[anydev]\r\nverbose = maybe\r\n",
     "test.conf:2: bad value \"maybe\" for verbose: expected yes"},
    {"[anydev]\nbackend = opncl\n", "test.conf:2: \"opncl\", position 1: unknown backend"},
    {"[anydev]\ndevice_selector = cpu:0x\n", "test.conf:2: \"cpu:0x\", position 5"},
    {"[anydev]\nbackend cpu\n", "test.conf:2: expected \"key = value\""},
    {"[anydev]\nbackend = \"cpu\n", "test.conf:2: a quote is not closed"},
    {"[anydev]\n= cpu\n", "test.conf:2: \"\" cannot be a key"},
    {"backend = cpu\n", "test.conf:1: \"backend\" needs [anydev]"},
    {"[anydev\n", "test.conf:1: '[' has no closing"},
    {"[anydev] backend = cpu\n", "test.conf:1: unexpected \"backend = cpu\""},
    {"[plugins cpu]\n", "test.conf:1: unknown section"},
    {"[plugin]\n", "test.conf:1: unknown section"},
    {"[plugin a:b]\n", "test.conf:1: \"a:b\" cannot be a plugin's name"},
    {"[plugin gpu]\n", "test.conf:1: \"gpu\" cannot be a plugin's name"},
    {"[plugin cpu]\npriority = high\n", "test.conf:2: bad value \"high\" for priority"},
    {"[plugin cpu]\npriority = 99999999999\n", "test.conf:2: bad value"},
    {"[plugin cpu]\nenabled = nope\n", "test.conf:2: bad value \"nope\" for enabled"},
    {"[plugin cpu]\nenabeld = no\n",
     "test.conf:2: unknown key \"enabeld\"; the nearest is \"enabled\""},
    {"[plugin cpu]\nthread = 2\n",
     "test.conf:2: unknown key \"thread\"; the nearest is \"threads\""},
    {"[plugin cpu]\nthreads = 0\n", "test.conf:2: bad value \"0\" for threads: expected auto"},
    {"[plugin acme]\npth = x.so\n", "test.conf:2: unknown key \"pth\"; the nearest is \"path\""},
    {"[plugin opencl]\nenabled = 1\nmemory = ram\n", "test.conf:3: bad value \"ram\" for memory"},
    {"[plugin cpu]\ncache_dir = /tmp\n",
     "test.conf:2: nothing reads \"cache_dir\" under [plugin cpu]; move it under [anydev]"},
    {"[plugin cuda]\nenabled = no\nBackend = cpu\n", "test.conf:3: nothing reads \"backend\""},
    {"[anydev]\nthreads = 2\n", "\"threads\" under [anydev]; move it under [plugin cpu]"},
    {"[anydev]\npriority = 2\n", "\"priority\" under [anydev]; move it under [plugin NAME]"},
    {"[plugin cpu]\nmemory = svm\n",
     "\"memory\" under [plugin cpu]; move it under [plugin opencl]"},
    {DECLARING("acme") "verbose = yes\n",
     "test.conf:3: nothing reads \"verbose\" under [plugin acme]"},
    {DECLARING("acme") "shared = pinned\n", "move it under [plugin cuda]"},
    {"[anydev]\ncache_dir = ~no-such-user/kc\n",
     "test.conf:2: in the path \"~no-such-user/kc\", ~no-such-user stands for no folder"},
    {"[anydev]\ncache_dir = /tmp/$UNSET_HERE\n", "the variable UNSET_HERE is not set"},
    {"[anydev]\ncache_dir = ${HOME:-/tmp}/kc\n", "a $ starts neither $NAME nor ${NAME}"},
    {"[anydev]\ncache_dir = \xe2\x80\x9c/tmp\xe2\x80\x9d\n", "the quotes must be plain ones"},
    {"[anydev]\ntrace = /tmp/$$.json\n", "a $ starts neither $NAME nor ${NAME}"},
    {"[plugin acme]\npath = $UNSET_HERE/acme.so\n", "test.conf:2: in the path"},
    {"[anydev]\ncompiler = $UNSET_HERE/bin/c++\n", "test.conf:2: in the path"},
};

TABLE_TEST(a_mistake_gets_its_file_line_and_cause, mistakes) {
  use_config(mistakes[_i].text);
  ASSERT_ERROR(start(), CONFIG, mistakes[_i].message);
  ASSERT_ERROR(anydev_queue_sync(anydev_default_queue(anydev_get_device())), CONFIG,
               mistakes[_i].message);
}

static const struct {
  char bytes[12];
} utf16_files[] = {{"\xff\xfe[\0a\0n\0"}, {"\xfe\xff\0[\0a\0n"}, {"[\0a\0n\0y\0"}};

TABLE_TEST(utf16_is_named_as_such, utf16_files) {
  setenv("ANYDEV_CONFIG", write_bytes("wide.conf", utf16_files[_i].bytes, 8), 1);
  ASSERT_ERROR(start(), CONFIG, "wide.conf:1: the file is UTF-16");
}

TEST(a_path_is_relative_to_its_file_and_may_have_spaces_and_accents) {
  const char *folder = "my caf\xc3\xa9#1";
  write_text(format("%s/a.conf", folder), "[plugin acme]\npath = d\xc3\xa9j\xc3\xa0 vu.so\n");
  ck_assert(symlink(FAKE_PLUGIN, scratch_path(format("%s/d\xc3\xa9j\xc3\xa0 vu.so", folder))) == 0);
  ck_assert(chdir(scratch_path("")) == 0);
  setenv("ANYDEV_CONFIG", format("%s:%s/a.conf", ONLY_CPU_CONFIG, folder), 1);
  ck_assert_str_eq(listed_ids(), "acme:0 cpu:0");
}

static const char *cache_folder(void) {
  static anydev_cache_info info = {.struct_size = sizeof info};
  ASSERT_OK(anydev_cache_get_info(&info));
  return info.folder;
}

// The config file, the working directory and HOME are three folders.
static void move_apart(void) {
  write_text("100%/keep", "");
  write_text("work/keep", "");
  setenv("HOME", scratch_path("100%"), 1);
  setenv("NAME", "me", 1);
  ck_assert(chdir(scratch_path("work")) == 0);
}

static const struct {
  const char *text, *from_file, *from_variable;
} paths[] = {
    {"~", "100%", "100%"},
    {"~/kc", "100%/kc", "100%/kc"},
    {"'~/k c'", "100%/k c", "100%/k c"},
    {"$HOME/kc", "100%/kc", "100%/kc"},
    {"${HOME}x", "100%x", "100%x"},
    {"~/kc-$NAME/${NAME}", "100%/kc-me/me", "100%/kc-$NAME/${NAME}"},
    {"a/~/c$/\\$NAME", "a/~/c$/$NAME", "work/a/~/c$/\\$NAME"},
    {"./~", "./~", "work/./~"},
};

LOOP_TEST(a_path_may_have_a_tilde_and_variables, 3 * COUNT_OF(paths)) {
  const char *text = paths[_i / 3].text;
  move_apart();
  if (_i % 3 == 0) use_config(format("[anydev]\ncache_dir = %s\n", text));
  if (_i % 3 == 1) setenv("ANYDEV_CACHE_DIR", text, 1);
  ASSERT_OK(anydev_init(
      &(anydev_init_options){sizeof(anydev_init_options), .cache_dir = _i % 3 == 2 ? text : NULL}));
  ck_assert_str_eq(cache_folder(),
                   scratch_path(_i % 3 ? paths[_i / 3].from_variable : paths[_i / 3].from_file));
}

LOOP_TEST(a_tilde_without_home_or_with_a_name_comes_from_the_user_database, 2) {
  const struct passwd *user = getpwuid(getuid());
  if (!_i) unsetenv("HOME");
  setenv("ANYDEV_CACHE_DIR", format("~%s/kc", _i && user ? user->pw_name : ""), 1);
  if (user) {
    ck_assert_str_eq(cache_folder(), format("%s/kc", user->pw_dir));
  } else if (!_i) {
    ASSERT_ERROR(start(), CONFIG, "set HOME");
  }
}

LOOP_TEST(configs_plugins_and_traces_are_found_from_home, 2) {
  move_apart();
  ck_assert(symlink(FAKE_PLUGIN, scratch_path("100%/acme.so")) == 0);
  write_text("100%/a.conf", "[plugin acme]\npath = ~/acme.so\n");
  write_text("100%/b.conf", "[anydev]\ntrace = ~/%p-$NAME.json\n");
  const char *list = ONLY_CPU_CONFIG ":~/a.conf:${HOME}/b.conf";
  if (!_i) setenv("ANYDEV_CONFIG", list, 1);
  ASSERT_OK(
      anydev_init(&(anydev_init_options){sizeof(anydev_init_options), .config = _i ? list : NULL}));
  ck_assert_str_eq(listed_ids(), "acme:0 cpu:0");
  ck_assert(access(scratch_path(format("100%%/%d-me.json", getpid())), F_OK) == 0);
}

TEST(a_plugins_own_path_is_found_from_home) {
  use_config("[plugin cuda]\nenabled = yes\nloader = ~/libcuda.so\n");
  ASSERT_CONTAINS(skipped_named("cuda")->reason, scratch_path("libcuda.so"));
}

TEST(a_path_that_is_not_used_is_no_mistake) {
  use_config(
      "[anydev]\ncache_dir = $UNSET_HERE/kc\n[plugin off]\npath = ~no-such-user/a.so\nenabled = "
      "no\n");
  setenv("ANYDEV_CACHE_DIR", "~/kc", 1);
  ck_assert_str_eq(listed_ids(), "cpu:0");
  ck_assert_str_eq(anydev_last_error(), "");
}

TEST(another_makers_plugin_keeps_its_own_keys_and_values) {
  use_config(FAKE("a") "verbose = 3\nthreads = 2\nname0 = ~$HOME costs $5\n" //
             DECLARING("b") "tiles = 2\n"                                    //
             "[plugin cpu]\ncache_dir = /tmp\ncache_dir =\n");
  setenv("ANYDEV_PROBE", "inline", 1);
  setenv("ANYDEV_VERBOSE", "1", 1);
  const char *log = capture_stderr();
  ck_assert_str_eq(listed_ids(), "a:0 b:0 cpu:0");
  ck_assert(fflush(stderr) == 0);
  ASSERT_CONTAINS(read_file(log, NULL), "plugin b does not declare the key \"tiles\"");
  ck_assert_str_eq(anydev_device_get_info(device_named("a:0"))->name, "~$HOME costs $5");
}

LOOP_TEST(the_users_folder_applies_key_by_key_in_sorted_order, 2) {
  const char *base = _i ? "xdg/anydev" : ".config/anydev";
  if (_i) setenv("XDG_CONFIG_HOME", scratch_path("xdg"), 1);
  unsetenv("ANYDEV_CONFIG");
  write_text(format("%s/anydev.conf", base),
             "[anydev]\nbackend = acme\n" FAKE("acme") "devices = 2\nname0 = main\nname1 = main\n");
  write_text(format("%s/conf.d/20-b.conf", base), "[plugin acme]\nname1 = late\n");
  write_text(format("%s/conf.d/10-a.conf", base), "[plugin acme]\nname1 = early\n");
  write_text(format("%s/conf.d/30-c.conf.bak", base), "nonsense");
  write_text(format("%s/conf.d/.#40-d.conf", base), "nonsense");
  ck_assert_str_eq(anydev_device_get_info(device_named("acme:0"))->name, "main");
  ck_assert_str_eq(anydev_device_get_info(device_named("acme:1"))->name, "late");
}

TEST(anydev_config_stands_in_for_the_users_folder) {
  write_text(".config/anydev/anydev.conf", "nonsense");
  write_text("tree/anydev.conf", FAKE("a") FAKE("b") FAKE("c"));
  write_text("tree/conf.d/x.conf", "[plugin c]\npriority = 60\n");
  write_text("drop-ins/x.conf", "[plugin a]\npriority = -1\n");
  setenv("ANYDEV_CONFIG",
         format(":%s:/dev/null:%s::%s", ONLY_CPU_CONFIG, scratch_path("tree"),
                scratch_path("drop-ins")),
         1);
  ck_assert_str_eq(listed_ids(), "c:0 b:0 cpu:0 a:0");
}

TEST(nothing_is_read_from_the_working_directory) {
  write_text("anydev.conf", "nonsense");
  write_text("anydev/anydev.conf", "nonsense");
  write_text(".config/anydev/anydev.conf", "nonsense");
  ck_assert(chdir(scratch_path("")) == 0);
  setenv("XDG_CONFIG_HOME", ".", 1);
  setenv("HOME", ".", 1);
  setenv("ANYDEV_CONFIG", "", 1);
  setenv("ANYDEV_BACKEND", "cpu", 1);
  ck_assert_str_eq(listed_ids(), "cpu:0");
}

TEST(a_missing_named_config_is_an_error) {
  setenv("ANYDEV_CONFIG", scratch_path("absent.conf"), 1);
  ASSERT_ERROR(start(), CONFIG, "absent.conf: cannot read the config: No such file");
}

TEST(a_fifo_with_no_writer_does_not_hang) {
  ck_assert(mkfifo(scratch_path("pipe"), 0600) == 0);
  setenv("ANYDEV_CONFIG", format("%s:%s", ONLY_CPU_CONFIG, scratch_path("pipe")), 1);
  ck_assert_str_eq(listed_ids(), "cpu:0");
}

LOOP_TEST(the_environment_overrides_files_and_init_overrides_it, 3) {
  use_config("[anydev]\nbackend = a\n" FAKE("a") FAKE("b") FAKE("c"));
  setenv("ANYDEV_BACKEND", _i ? "b" : "", 1);
  anydev_init_options options = {.struct_size = sizeof options, .backend = _i == 2 ? "c" : ""};
  ASSERT_OK(anydev_init(&options));
  ck_assert_str_eq(listed_ids(), format("%c:0", 'a' + _i));
}

TEST(a_late_init_changes_nothing_and_says_so) {
  use_config(FAKE("acme"));
  ck_assert_str_eq(listed_ids(), "acme:0 cpu:0");
  ASSERT_ERROR(anydev_init(&(anydev_init_options){sizeof(anydev_init_options), .backend = "cpu"}),
               ALREADY_INITIALIZED, "changed nothing");
  ck_assert_str_eq(listed_ids(), "acme:0 cpu:0");
}

TEST(init_reads_only_as_much_as_struct_size_says) {
  ASSERT_ERROR(anydev_init(&(anydev_init_options){0}), INVALID_ARGUMENT, "struct_size");
  anydev_init_options options = {offsetof(anydev_init_options, device_selector),
                                 0,
                                 "cpu",
                                 "junk",
                                 "junk",
                                 "junk",
                                 "junk",
                                 -1,
                                 "/junk/junk",
                                 "junk",
                                 -1};
  ASSERT_OK(anydev_init(&options));
  ck_assert_str_eq(listed_ids(), "cpu:0");
}

TEST(init_refuses_an_option_that_it_does_not_know) {
  struct {
    anydev_init_options known;
    const char *added;
  } options = {{.struct_size = sizeof options, .backend = "cpu"}, "something"};
  ASSERT_ERROR(anydev_init(&options.known), UNSUPPORTED, "anydev_init_options sets a field");
  options.added = NULL;
  ASSERT_OK(anydev_init(&options.known));
}

TEST(a_failed_init_is_not_replaced_by_the_defaults) {
  anydev_init_options options = {.struct_size = sizeof options, .device_selector = "gpuu"};
  ASSERT_ERROR(anydev_init(&options), CONFIG, "anydev_init: \"gpuu\"");
  ck_assert_ptr_null(anydev_default_device());
  ASSERT_ERROR(start(), CONFIG, "gpuu");
}

TEST(an_endless_file_is_refused) {
  setenv("ANYDEV_CONFIG", "/dev/zero", 1);
  ASSERT_ERROR(start(), CONFIG, "/dev/zero: too large; a config file may have at most 256 KiB");
}

LOOP_TEST(a_file_at_the_size_limit_is_read, 2) {
  use_config(format("%*s", (256 << 10) + _i, "[anydev]"));
  if (_i) {
    ASSERT_ERROR(start(), CONFIG, "too large");
  } else {
    ASSERT_OK(start());
  }
}

static const struct {
  const char *head, *line, *message;
} excesses[] = {
    {"", "[plugin p%d]\n", "at most 64 plugins"},
    {"[plugin cpu]\n", "key%d = 1\n", "at most 64 keys"},
};

TABLE_TEST(too_many_plugins_or_keys_are_refused, excesses) {
  const char *text = excesses[_i].head;
  for (int i = 0; i < 65; i++) {
    text = format("%s%s", text, format(excesses[_i].line, i));
  }
  use_config(text);
  ASSERT_ERROR(start(), CONFIG, excesses[_i].message);
}

TEST(too_many_drop_ins_are_refused) {
  for (int i = 0; i < 257; i++) {
    write_text(format("many/%d.conf", i), "");
  }
  setenv("ANYDEV_CONFIG", scratch_path("many"), 1);
  ASSERT_ERROR(start(), CONFIG, "at most 256 config files");
}

TEST(the_shipped_example_is_valid) {
  setenv("ANYDEV_CONFIG", ONLY_CPU_CONFIG ":" SOURCE_FOLDER "/conf/example-drop-in.conf", 1);
  ASSERT_CONTAINS(skipped_named("acme")->reason, "cannot open /opt/acme/lib/libacme.so:");
}
