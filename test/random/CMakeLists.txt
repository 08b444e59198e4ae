add_python_test(random fuzz.py --count 50 --schedules apart
  --keep ${CMAKE_CURRENT_BINARY_DIR}/failures
)
# This one has a loop in the condition of another.
add_python_test(random.nested-loops fuzz.py --seed 677 --count 1 --schedules apart)
# This one asks whether numbers are ordered, for which Vulkan has no instruction.
add_python_test(random.ordered fuzz.py --seed 3152 --count 1 --schedules apart)
# PoCL takes seconds for each.
add_python_test(random.opencl fuzz.py --count 6 --schedules apart --targets opencl
  --keep ${CMAKE_CURRENT_BINARY_DIR}/failures
)
