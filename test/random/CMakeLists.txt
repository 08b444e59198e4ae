add_python_test(random fuzz.py --count 50 --schedules apart
  --keep ${CMAKE_CURRENT_BINARY_DIR}/failures
)
