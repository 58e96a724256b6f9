// What the loader looks for in a driver, and the driver's own housekeeping.
#include <level_zero/zet_ddi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/clock.h"
#include "driver.h"

struct driver_control driver_control;
uint32_t api_minor = 3, timer_bits = 32;

__attribute__((constructor)) static void read_variables(void) {
  const char *minor = getenv("ZE_TEST_API");
  if (minor) api_minor = (uint32_t)strtoul(minor, NULL, 10);
  const char *bits = getenv("ZE_TEST_TIMER_BITS");
  if (bits) timer_bits = (uint32_t)strtoul(bits, NULL, 10);
}

static pthread_mutex_t only_lock = PTHREAD_MUTEX_INITIALIZER;

pthread_mutex_t *driver_lock(void) {
  pthread_mutex_lock(&only_lock);
  return &only_lock;
}

void driver_pause(void) {
  pthread_mutex_unlock(&only_lock);
  os_sleep_ns(200000);
  pthread_mutex_lock(&only_lock);
}

void driver_unlock(pthread_mutex_t **lock) {
  pthread_mutex_unlock(*lock);
}

ze_result_t violation(const char *function, const char *rule) {
  fprintf(stderr, "test driver: violation in %s: %s\n", function, rule);
  driver_control.violations++;
  return ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

void *object_create(size_t size) {
  void *object = calloc(1, size);
  if (!object) abort();
  driver_control.live_objects++;
  return object;
}

ze_result_t object_destroy(void *object) {
  free(object);
  driver_control.live_objects--;
  return ZE_RESULT_SUCCESS;
}

// Fills in a slot of a later version, `position` slots after the end of the 1.4 table, if both the
// loader's table and the version that we present have it.
static void add_later(ze_api_version_t loader, uint32_t minor, void *table_end, size_t position,
                      void (*function)(void)) {
  if (ZE_MINOR_VERSION(loader) < minor || api_minor < minor) return;
  memcpy((char *)table_end + position * sizeof function, &function, sizeof function);
}

#define ADD_LATER(minor, end, position, function) \
  add_later(version, minor, end, position, (void (*)(void))(function))

// NOLINTBEGIN(bugprone-macro-parentheses): a type
#define TABLE(name, type, statements)                                          \
  ze_result_t name##ProcAddrTable(ze_api_version_t version, type *pDdiTable) { \
    type *table = pDdiTable;                                                   \
    (void)version;                                                             \
    (void)table;                                                               \
    statements;                                                                \
    return ZE_RESULT_SUCCESS;                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

ANYDEV_API ze_result_t zesGetGlobalProcAddrTable(ze_api_version_t version, void *pDdiTable);
ANYDEV_API ze_result_t zeGetCommandListExpProcAddrTable(ze_api_version_t version, void *pDdiTable);

// clang-format off
TABLE(zeGetGlobal, ze_global_dditable_t,
      table->pfnInit = driver_init; ADD_LATER(10, table + 1, 0, driver_init_drivers))
TABLE(zeGetDriver, ze_driver_dditable_t, add_driver_functions(table))
TABLE(zeGetDevice, ze_device_dditable_t, add_device_functions(table))
TABLE(zeGetContext, ze_context_dditable_t, add_context_functions(table))
TABLE(zeGetMem, ze_mem_dditable_t, add_memory_functions(table))
TABLE(zeGetModule, ze_module_dditable_t, add_module_functions(table))
TABLE(zeGetModuleBuildLog, ze_module_build_log_dditable_t, add_log_functions(table))
TABLE(zeGetKernel, ze_kernel_dditable_t, add_kernel_functions(table))
TABLE(zeGetCommandList, ze_command_list_dditable_t,
      add_list_functions(table); ADD_LATER(6, table + 1, 0, list_synchronize))
TABLE(zeGetCommandListExp, void, ADD_LATER(9, table, 1, list_append_lists))
TABLE(zeGetKernelExp, ze_kernel_exp_dditable_t, table->pfnSetGlobalOffsetExp = kernel_set_offset)
TABLE(zeGetEventPool, ze_event_pool_dditable_t, add_event_pool_functions(table))
TABLE(zeGetEvent, ze_event_dditable_t, add_event_functions(table))
TABLE(zeGetImage, ze_image_dditable_t, add_image_functions(table))
TABLE(zeGetSampler, ze_sampler_dditable_t, add_sampler_functions(table))
TABLE(zesGetGlobal, void, ADD_LATER(5, table, 0, driver_init))
TABLE(zesGetDriver, zes_driver_dditable_t, ADD_LATER(5, table + 1, 0, driver_get))
TABLE(zesGetDevice, zes_device_dditable_t,
      add_managed_device_functions(table); ADD_LATER(5, table + 1, 0, device_get))
TABLE(zesGetMemory, zes_memory_dditable_t, add_managed_memory_functions(table))

// The old loader refuses a driver that does not export these.
TABLE(zeGetCommandQueue, ze_command_queue_dditable_t, )
TABLE(zeGetFence, ze_fence_dditable_t, )
TABLE(zeGetPhysicalMem, ze_physical_mem_dditable_t, )
TABLE(zeGetVirtualMem, ze_virtual_mem_dditable_t, )
TABLE(zesGetDiagnostics, zes_diagnostics_dditable_t, )
TABLE(zesGetEngine, zes_engine_dditable_t, )
TABLE(zesGetFabricPort, zes_fabric_port_dditable_t, )
TABLE(zesGetFan, zes_fan_dditable_t, )
TABLE(zesGetFirmware, zes_firmware_dditable_t, )
TABLE(zesGetFrequency, zes_frequency_dditable_t, )
TABLE(zesGetLed, zes_led_dditable_t, )
TABLE(zesGetPerformanceFactor, zes_performance_factor_dditable_t, )
TABLE(zesGetPower, zes_power_dditable_t, )
TABLE(zesGetPsu, zes_psu_dditable_t, )
TABLE(zesGetRas, zes_ras_dditable_t, )
TABLE(zesGetScheduler, zes_scheduler_dditable_t, )
TABLE(zesGetStandby, zes_standby_dditable_t, )
TABLE(zesGetTemperature, zes_temperature_dditable_t, )
TABLE(zetGetCommandList, zet_command_list_dditable_t, )
TABLE(zetGetContext, zet_context_dditable_t, )
TABLE(zetGetDebug, zet_debug_dditable_t, )
TABLE(zetGetDevice, zet_device_dditable_t, )
TABLE(zetGetKernel, zet_kernel_dditable_t, )
TABLE(zetGetMetric, zet_metric_dditable_t, )
TABLE(zetGetMetricGroup, zet_metric_group_dditable_t, )
TABLE(zetGetMetricQuery, zet_metric_query_dditable_t, )
TABLE(zetGetMetricQueryPool, zet_metric_query_pool_dditable_t, )
TABLE(zetGetMetricStreamer, zet_metric_streamer_dditable_t, )
TABLE(zetGetModule, zet_module_dditable_t, )
TABLE(zetGetTracerExp, zet_tracer_exp_dditable_t, )
// clang-format on
