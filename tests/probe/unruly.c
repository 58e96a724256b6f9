// A plugin for tests, and with the same code an OpenCL driver, that misbehaves while it is probed.
// It is not hardware, and has no memory.
//
// Keys:
//   deed       one of the words in `misbehave`
//   on_open    a deed for when a device is opened
//   drivers    deeds joined by commas, for a driver each; "ok" has one device
//   watch      a pattern to give the core
//   load       a library to open and close
//   tally      a file that gains a byte with each enumeration
//   rendezvous a folder, in which each driver waits until `drivers` of them are there
//   variables  "none" to declare none; otherwise it declares UNRULY_*
//   gone       if set, open fails
//   pci        its address
// UNRULY_NAME names its device. As an OpenCL driver, its file's name is the deed, done on loading.
#include <anydev/plugin.h>
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void hang(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  for (;;) {
    pause();
  }
}

static void scribble(void) {
  for (int file = 0; file < 256; file++) {
    dprintf(file, "junk\n");
    close(file);
  }
}

static void misbehave(const char *deed) {
  if (strstr(deed, "print")) puts("{ chatter \x1b[31m");
  if (strstr(deed, "print")) fputs("last words\n", stderr);
  while (strstr(deed, "flood")) {
    puts("more");
  }
  if (strstr(deed, "spawn") && fork() == 0) {
    if (strstr(deed, "daemon")) setsid();
    hang();
  }
  if (strstr(deed, "scribble")) scribble();
  if (strstr(deed, "leave-a-trap")) atexit(abort);
  if (strstr(deed, "kill-parent")) kill(getppid(), SIGKILL);
  if (strstr(deed, "stop-parent")) kill(getppid(), SIGSTOP);
  if (strstr(deed, "kill-group")) kill(0, SIGTERM);
  // A sanitizer would turn the signal into an exit.
  if (strstr(deed, "crash") && signal(SIGSEGV, SIG_DFL) != SIG_ERR) raise(SIGSEGV);
  if (strstr(deed, "abort")) abort();
  if (strstr(deed, "exit")) _exit(strstr(deed, "exit-0") ? 0 : 3);
  if (strstr(deed, "stop-self")) raise(SIGSTOP);
  if (strstr(deed, "hang")) hang();
  while (strstr(deed, "wait")) {
    pause();
  }
}

__attribute__((constructor)) static void misbehave_on_loading(void) {
  static char anchor;
  Dl_info self;
  if (dladdr(&anchor, &self)) misbehave(basename(self.dli_fname));
}

static const char *key_of(const anydev_plugin_host *host, const char *key) {
  const char *value = host->config(host, key);
  return value ? value : "";
}

static const char *device_name(void) {
  const char *name = getenv("UNRULY_NAME");
  return name ? name : "Unruly";
}

static int count_files(const char *folder) {
  int count = -2;
  DIR *stream = opendir(folder);
  while (stream && readdir(stream)) {
    count++;
  }
  if (stream) closedir(stream);
  return count;
}

static void meet_the_others(const anydev_plugin_host *host, const char *folder) {
  int expected = 1;
  for (const char *at = key_of(host, "drivers"); *at; at++) {
    expected += *at == ',';
  }
  char path[4096];
  snprintf(path, sizeof path, "%s/%d", folder, getpid());
  close(creat(path, 0600));
  while (count_files(folder) < expected) {
    usleep(1000);
  }
}

static void open_and_close(const char *name) {
  void *library = dlopen(name, RTLD_NOW);
  if (library) dlclose(library);
}

static anydev_status list_drivers(const anydev_plugin_host *host,
                                  anydev_plugin_report_driver report, void *context) {
  for (const char *rest = key_of(host, "drivers"); *rest; rest += *rest == ',') {
    char name[64];
    int length = (int)strcspn(rest, ",");
    snprintf(name, sizeof name, "%.*s", length, rest);
    report(context, name);
    rest += length;
  }
  return ANYDEV_OK;
}

static anydev_status enumerate(const anydev_plugin_host *host, const char *driver,
                               anydev_plugin_report_device report, void *context) {
  const char *deed = driver ? driver : key_of(host, "deed");
  host->watch(host->config_path(host, "watch"));
  if (host->config(host, "load")) open_and_close(key_of(host, "load"));
  if (host->config(host, "rendezvous")) meet_the_others(host, key_of(host, "rendezvous"));
  if (host->config(host, "tally")) {
    int tally = open(host->config_path(host, "tally"), O_WRONLY | O_APPEND | O_CREAT, 0600);
    dprintf(tally, "x");
    close(tally);
  }
  if (strstr(deed, "empty")) return host->fail(ANYDEV_ERROR_NO_DEVICE, "nothing is plugged in");
  if (strstr(deed, "blame-config")) return ANYDEV_ERROR_CONFIG;
  if (strstr(deed, "refuse")) return host->fail(ANYDEV_ERROR_BACKEND, "not today");
  anydev_device_info info = {
      .struct_size = sizeof info, .name = device_name(), .type = ANYDEV_DEVICE_GPU};
  info.pci_address = host->config(host, "pci");
  anydev_status status = report(context, "", &info);
  host->remark("mood", deed, NULL);
  misbehave(deed);
  return status;
}

static anydev_status open_device(const anydev_plugin_host *host, const char *key,
                                 const anydev_device_info *listed, anydev_plugin_device **device) {
  (void)key;
  *device = NULL;
  misbehave(key_of(host, "on_open"));
  bool is_listed = !host->config(host, "gone") && strcmp(listed->name, device_name()) == 0;
  return is_listed ? ANYDEV_OK : host->fail(ANYDEV_ERROR_NO_DEVICE, "it has gone");
}

// For the required slots that no test reaches.
#define UNREACHED(slot) .slot = (__typeof__(table->slot))(void (*)(void))abort

const anydev_plugin *anydev_plugin_entry(const anydev_plugin_host *host) {
  static const char *const variables[] = {"UNRULY_*", NULL};
  static anydev_plugin tables[64];
  static size_t count;
  anydev_plugin *table = &tables[count++];
  *table = (anydev_plugin){ANYDEV_PLUGIN_HEADER,
                           .variables = host->config(host, "variables") ? NULL : variables,
                           .list_drivers = host->config(host, "drivers") ? list_drivers : NULL,
                           .enumerate = enumerate,
                           .open = open_device,
                           UNREACHED(close),
                           UNREACHED(alloc),
                           UNREACHED(free),
                           UNREACHED(copy),
                           UNREACHED(sync)};
  return table;
}
