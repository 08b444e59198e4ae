add_python_test(random fuzz.py --count 50 --schedules apart
  --keep ${CMAKE_CURRENT_BINARY_DIR}/failures
)
add_python_test(random.any-warps fuzz.py --seed 100 --count 12 --warps 3 12 6 5
  --keep ${CMAKE_CURRENT_BINARY_DIR}/failures
)
add_python_test(random.split-sums fuzz.py --long-sums --count 16 --targets sm_90a sm_100a
  --flags=--processors=132 --keep ${CMAKE_CURRENT_BINARY_DIR}/split-failures
)
add_python_test(random.narrow fuzz.py --narrow --count 20 --targets vulkan1.2 sm_89 sm_90a sm_120a gfx942 gfx950
  --keep ${CMAKE_CURRENT_BINARY_DIR}/narrow-failures
)
add_python_test(random.blackwell fuzz.py --seed 1000 --count 40 --targets sm_100a sm_120a
  --keep ${CMAKE_CURRENT_BINARY_DIR}/blackwell-failures
)
add_python_test(random.layers.reach layers.py reach)
foreach(chip sm_80 sm_90a sm_100a sm_120a gfx942 gfx950 gfx1100)
  add_python_test(random.layers.${chip} layers.py sim -t ${chip} --no-object --flag=--processors=2)
endforeach()
add_python_test(random.layers.gpu layers.py run -t sm_90a --scale 75 --skip-without-device)
# This one has a loop in the condition of another.
add_python_test(random.nested-loops fuzz.py --seed 337 --count 1 --schedules apart)
# This one asks whether numbers are ordered, for which Vulkan has no instruction.
add_python_test(random.ordered fuzz.py --seed 791 --count 1 --schedules apart)
# Real numbers. For want of a GPU, lavapipe and the simulator of other chips meet that of sm_80.
add_python_test(random.real fuzz.py --real --stand-in --count 16 --targets vulkan1.2 sm_90a gfx942
  --keep ${CMAKE_CURRENT_BINARY_DIR}/real-failures
)
add_python_test(random.agreement test_agreement.py)
# PoCL takes seconds for each.
add_python_test(random.opencl fuzz.py --count 6 --schedules apart --targets opencl
  --keep ${CMAKE_CURRENT_BINARY_DIR}/failures
)
# These multiply few rows, on fragments that repeat them and with swapped operands.
add_python_test(random.few-rows fuzz.py --seed 185 --count 19 --targets sm_80 sm_90a gfx942 gfx1100)
add_python_test(random.real.swapped fuzz.py --real --stand-in --seed 18 --count 7 --targets sm_90a)
# This one copies rows of three elements with three warps, which must not cut the rows' runs.
add_python_test(random.whole-runs fuzz.py --seed 188 --count 1 --warps 3 --targets sm_80)
