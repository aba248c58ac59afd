#include "glsl_module.h"

#include <pthread.h>
#include <shaderc/shaderc.h>
#include <string.h>

// Never released, because its tables of built-ins take longer to make than a kernel does.
static shaderc_compiler_t compiler;
static shaderc_compile_options_t options;

static void start(void) {
  compiler = shaderc_compiler_initialize();
  options = shaderc_compile_options_initialize();
  // The driver optimises, so shaderc is left not to.
  shaderc_compile_options_set_target_env(options, shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_2);
}

int offhand_compile_glsl(const char* source, void (*receive)(void* receiver, const char* bytes, size_t count),
                         void* receiver) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  shaderc_compilation_result_t result = shaderc_compile_into_spv(
      compiler, source, strlen(source), shaderc_compute_shader, "kernel", "main", options);
  if (result == NULL) return 0;
  const int compiled = shaderc_result_get_compilation_status(result) == shaderc_compilation_status_success;
  const char* bytes = compiled ? shaderc_result_get_bytes(result) : shaderc_result_get_error_message(result);
  receive(receiver, bytes, compiled ? shaderc_result_get_length(result) : strlen(bytes));
  shaderc_result_release(result);
  return compiled;
}
