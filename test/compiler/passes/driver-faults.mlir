// What NVIDIA's Vulkan driver would get wrong in its plain form. Only a GPU can check the results.
// RUN: tilec %s -t vulkan1.2 --emit asm -o - | FileCheck %s --implicit-check-not='OpIMul %ulong' --implicit-check-not=OpOrdered
// RUN: tilec %s -t vulkan1.2 -o %t.spv
// RUN: spirv-val --target-env vulkan1.2 %t.spv

// CHECK-DAG: OpUMulExtended
// CHECK-DAG: OpBitwiseOr %ushort
// CHECK-DAG: OpConvertFToS %uint
func.func @faults(%x: memref<?x3xf32>, %y: memref<?x3xi16>, %rows: index) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i16
  scf.forall (%i) in (%rows) {
    %wide = memref.load %x[%i, %c0] : memref<?x3xf32>
    %half = arith.truncf %wide : f32 to f16
    %rounded = arith.extf %half : f16 to f32
    %whole = arith.fptosi %rounded : f32 to i16
    %ordered = arith.cmpf ord, %wide, %rounded : f32
    %result = arith.select %ordered, %whole, %zero : i16
    memref.store %result, %y[%i, %c0] : memref<?x3xi16>
  }
  return
}
