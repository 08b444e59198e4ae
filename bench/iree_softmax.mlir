// The softmax that compile_time.py gives to iree-compile.
!rows = tensor<?x1024xf16>

func.func @softmax(%x: !rows) -> !rows {
  %c0 = arith.constant 0 : index
  %count = tensor.dim %x, %c0 : !rows
  %empty = tensor.empty(%count) : !rows
  %y = linalg.softmax dimension(1) ins(%x : !rows) outs(%empty : !rows) -> !rows
  return %y : !rows
}
