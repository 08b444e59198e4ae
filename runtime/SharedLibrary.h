// A vendor's library, loaded only when an object needs it.
#pragma once

#include "runtime/Fail.h"

#include <dlfcn.h>

namespace tilec::runtime {

/// Never unloaded: drivers leave threads and exit handlers behind that need their code.
class SharedLibrary {
public:
  SharedLibrary(const char *name, std::string_view remedy) : handle(dlopen(name, RTLD_NOW)) {
    if (!handle)
      fail("cannot load {}: {}", dlerror(), remedy);
  }

  /// Null if the library lacks it.
  template <typename FunctionPointer>
  FunctionPointer find(const char *symbol) const {
    return reinterpret_cast<FunctionPointer>(dlsym(handle, symbol));
  }

private:
  void *handle;
};

} // namespace tilec::runtime
