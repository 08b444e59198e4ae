// The list is fixed, so that a header is the same on every machine, and narrow, so that a name such
// as matmul_t stays free. test/abi/test_names.py compares it with the installed headers.
#include "runtime/cgen/ReservedNames.h"

#include <fmt/format.h>
#include <regex.h>
#include <stdexcept>

namespace tilec::runtime::c {

// clang-format off
constexpr const char *reservedPatterns[] = {
    // Keywords.
    "(and|not|or|xor)_eq|co_(await|return|yield)|(const|dynamic|reinterpret|static)_cast",
    "(static|contract)_assert|thread_local|typeof_unqual",
    // The C library's types.
    "(u_?)?(int(_fast|_least)?[0-9]+|intmax|intptr|quad)_t|(char[0-9]+|wchar|wint|float|double)_t",
    "(s?size|rsize|ptrdiff|nullptr|max_align|l*div|mbstate|locale|time|timer|clock|clockid)_t",
    "((fs)?(blk|fil)cnt|ino|l?off)(64)?_t|(blksize|[cd]addr|dev|(fs|[gpu])?id|key|mode|nlink)_t",
    "(register|sigset|s?useconds|comparison_fn|pthread(_[a-z]+)?)_t",
    "u_(char|short|int|long)|fd_(mask|set)|(drand48|random)_data|va_(list|arg|copy|start|end)",
    // Its functions.
    "aligned_alloc|(at_quick|quick|on)_exit|posix_(memalign|openpt)|secure_getenv|explicit_bzero",
    "free_(aligned_)?sized|memset_explicit|canonicalize_file_name|arc4random_(buf|uniform)",
    "math_errhandling|f(max|min)imum_(mag|num|mag_num)(l|f[0-9]*x?)?|open_wmemstream",
    "([a-z]*48|s?random|rand|(init|set)state|q?[ef]cvt|lgamma[a-z0-9]*|ptsname|qsort|strtok|strerror)_r",
    "(str|wcs)(n?casecmp|coll|error|ftime|to[dflu][dlx0-9]*|xfrm)_l|f?(get|put)w(c|s|char)_unlocked",
    "(sigabbrev|sigdescr|strerrordesc|strerrorname)_np",
    // Its macros.
    "([SU]?CHAR|U?SHRT|U?L?LONG|BOOL|S?SIZE|PTRDIFF|WCHAR|WINT|SIG_ATOMIC|WORD)_(LONG_)?(MAX|MIN|WIDTH|BIT)",
    "U?INT(_FAST|_LEAST)?([0-9]*|MAX|PTR)_(MAX|MIN|WIDTH|C)|EXIT_(SUCCESS|FAILURE)|HUGE_VAL.*",
    "(AIO|BC|CHARCLASS|COLL|DELAYTIMER|EXPR|HOST|IOV|LINE|LOGIN|MB|MQ|NAME|NGROUPS)_([A-Z]+_)*MAX",
    "(PATH|RAND|RE|RTSIG|SEM|TTY|XATTR)_([A-Z]+_)*MAX|MAX_(CANON|INPUT)|PIPE_BUF|NL_[A-Z]*MAX",
    "(BIG|LITTLE|PDP)_ENDIAN|BYTE_ORDER|FD_(CLR|ISSET|SET|SETSIZE|ZERO)|MATH_ERR(NO|EXCEPT)",
    "(FP|PTHREAD)_[A-Z0-9_]+|M_(E|LN[0-9]+|LOG[0-9]+E|(PI|SQRT[12])(_[24])?|[12]_(SQRT)?PI)(l|f[0-9]*x?)?",
    // CUDA, HIP, Vulkan and OpenCL.
    "(CU|CUDA|HIP|VK|VKAPI|CL|STD_VIDEO|DECLOP)_[A-Z0-9].*|PFN_.*|CL_s(RGB|BGR).*|HIP_vector_.*",
    "(CU|HIP)[a-z][A-Za-z]*_.*(enum|st|mode|type|attribute|flags|v[0-9]+|[a-z]+_[a-z]+)",
    "(cu|cuda|i?hip|Vk)[A-Z][A-Za-z0-9]*_(const_t|[tT]|st|spt|ptds|ptsz|enum|flags|attribute|Format|v[0-9]+)",
    "cuuint(32|64)_t|hip_(Memcpy2D|error|impl|init)|make_(hip.*|u?(char|short|int|(long)+|float|double)[1-4])",
    "DEPRECATED_MSG|GENERIC_GRID_LAUNCH|USE_PEER_NON_UNIFIED|vulkan_video_codec.*",
    "cl_(u?(char|short|int|long)|half|float|double)[0-9]*|cl_(bool|bitfield|properties|version|GL[a-z]+)",
    "cl_(command_queue|context|event|kernel|mem|program|sampler|khronos_vendor_id|name_version)",
    ("cl_(buffer|command|context|device|event|kernel|mem|pipe|platform|profiling|program|queue|sampler|svm)_"
     "([a-z]+_)*(info|type|flags|properties|property|id|qualifier|capabilities|config|domain|region)"),
    "cl_((addressing|filter)_mode|build_status|channel_(order|type)|image_(desc|format|info)|map_flags)",
};
// clang-format on

static regex_t compileReservedPatterns() {
  std::string any = fmt::format("^({})$", fmt::join(reservedPatterns, "|"));
  regex_t compiled;
  if (regcomp(&compiled, any.c_str(), REG_EXTENDED | REG_NOSUB))
    throw std::logic_error("cannot compile the patterns of reserved names");
  return compiled;
}

bool isReserved(const std::string &name) {
  static const regex_t reserved = compileReservedPatterns();
  return !regexec(&reserved, name.c_str(), 0, nullptr, 0);
}

} // namespace tilec::runtime::c
