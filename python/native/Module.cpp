#include "python/native/Module.h"

NB_MODULE(_native, module) {
  using namespace sluice::python;
  module.attr("version") = SLUICE_VERSION;
}
