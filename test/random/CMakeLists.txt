add_python_test(random fuzz.py --count 50 --schedules apart
  --keep ${CMAKE_CURRENT_BINARY_DIR}/failures
)
# PoCL takes seconds for each.
add_python_test(random.opencl fuzz.py --count 6 --schedules apart --targets opencl
  --keep ${CMAKE_CURRENT_BINARY_DIR}/failures
)
