#include "runtime/api/Guard.h"
#include "runtime/api/ProgramHandle.h"

using namespace sluice::runtime;

sluice_status sluice_program_load(const void *bytes, size_t size, sluice_program **program) {
  return guard([&] {
    nonNull(program, "program");
    if (size > 0)
      nonNull(bytes, "bytes");
    std::span file(static_cast<const std::byte *>(bytes), size);
    *program = new sluice_program{std::make_shared<const Program>(file)};
  });
}

void sluice_program_release(sluice_program *program) { delete program; }

size_t sluice_program_argument_count(const sluice_program *program) {
  return program ? program->shared->arguments().size() : 0;
}

size_t sluice_program_result_count(const sluice_program *program) {
  return program ? program->shared->results().size() : 0;
}

size_t sluice_program_callback_count(const sluice_program *program) {
  return program ? program->shared->plan().callbacks.size() : 0;
}

const char *sluice_program_callback_name(const sluice_program *program, size_t index) {
  return index < sluice_program_callback_count(program)
             ? program->shared->plan().callbacks[index].c_str()
             : nullptr;
}

const sluice_parameter *sluice_program_argument(const sluice_program *program, size_t index) {
  return index < sluice_program_argument_count(program) ? &program->shared->arguments()[index]
                                                        : nullptr;
}

const sluice_parameter *sluice_program_result(const sluice_program *program, size_t index) {
  return index < sluice_program_result_count(program) ? &program->shared->results()[index]
                                                      : nullptr;
}
