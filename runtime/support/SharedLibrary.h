// A vendor's library, loaded only when an object needs it.
#pragma once

#include "runtime/support/Fail.h"

#include <dlfcn.h>

namespace tilec::runtime {

/// Never unloaded: drivers leave threads and exit handlers behind that need their code.
class SharedLibrary {
public:
  /// Loads the first of `names` that there is.
  SharedLibrary(std::initializer_list<const char *> names, std::string_view remedy)
      : name(*names.begin()) {
    for (const char *one : names)
      handle = handle ? handle : dlopen(one, RTLD_NOW);
    if (!handle)
      fail("cannot load {}: {}", dlerror(), remedy);
  }

  template <typename FunctionPointer>
  void bind(FunctionPointer &call, const char *symbol) const {
    call = find<FunctionPointer>(symbol);
    if (!call)
      fail("{} lacks {}: update it", name, symbol);
  }

  /// Null if the library lacks it.
  template <typename FunctionPointer>
  FunctionPointer find(const char *symbol) const {
    return reinterpret_cast<FunctionPointer>(dlsym(handle, symbol));
  }

private:
  const char *name;
  void *handle = nullptr;
};

} // namespace tilec::runtime
