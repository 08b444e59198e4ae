# Some cases order an instruction that only NVIDIA's chips have, or only Hopper.
add_python_test(products.sm_90a.sim cases.py sim -t sm_90a --no-object)
add_python_test(products.sm_90a.gpu cases.py run -t sm_90a --skip-without-device)
add_python_test(products.sm_80.sim cases.py sim -t sm_80 --no-object -k "^(?!hopper)")
add_python_test(products.sm_80.gpu cases.py run -t sm_80 -k "^(?!hopper)" --skip-without-device)
foreach(chip gfx90a gfx942 gfx950 gfx1100 gfx1201)
  add_python_test(products.${chip}.sim cases.py sim -t ${chip} --no-object -k "^(?!hopper|nvidia)")
endforeach()
add_python_test(products.instructions test_instructions.py)
