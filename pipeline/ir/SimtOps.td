include "mlir/Dialect/Arith/IR/ArithBase.td"
include "mlir/Dialect/LLVMIR/LLVMOpBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Simt_Dialect : Dialect {
  let name = "simt";
  let cppNamespace = "::mlir::simt";
  let summary = "How one thread reaches memory, on any target";
  let description = [{
    Per-thread code is scalar `arith`, `math` and `scf`, the `gpu` dialect's ids, barrier and
    shuffle, the target's own instructions, and these ops. Address space 1 is global memory, 3 is
    shared memory, 4 holds constants and 5 is a thread's own.
  }];
  let dependentDialects = ["LLVM::LLVMDialect"];
}

class Simt_Op<string mnemonic, list<Trait> traits = []> : Op<Simt_Dialect, mnemonic, traits>;

def Simt_SharedMemoryOp : Simt_Op<"shared_memory", [Pure]> {
  let summary = "The start of the block's shared memory, which is aligned for any use";
  let description = [{
    ```mlir
    %base = simt.shared_memory
    ```
  }];
  let results = (outs LLVM_PointerInAddressSpace<3>:$result);
  let assemblyFormat = "attr-dict";
}

def Simt_PrivateMemoryOp : Simt_Op<"private_memory"> {
  let summary = "Bytes that each thread has for itself, aligned to 16";
  let description = [{
    ```mlir
    %own = simt.private_memory 64
    ```
  }];
  let arguments = (ins I64Attr:$bytes);
  let results = (outs Res<LLVM_PointerInAddressSpace<5>, "", [MemAlloc]>:$result);
  let assemblyFormat = "$bytes attr-dict";
}

def Simt_ConstantMemoryOp : Simt_Op<"constant_memory", [Pure]> {
  let summary = "Bytes that are part of the object, aligned to 16";
  let description = [{
    ```mlir
    %table = simt.constant_memory [1, 2, 3, 4]
    ```
  }];
  let arguments = (ins DenseI8ArrayAttr:$contents);
  let results = (outs LLVM_PointerInAddressSpace<4>:$result);
  let assemblyFormat = "$contents attr-dict";
}

def Simt_AddressOp : Simt_Op<"address", [
    Pure, AllTypesMatch<["base", "result"]>, AllTypesMatch<["uniform", "lane"]>]> {
  let summary = "base + uniform + lane + immediate, all in bytes";
  let description = [{
    `uniform` is the same in all threads of the block. Offsets are `index` in global memory and
    `i32` elsewhere, and their sum wraps.

    ```mlir
    %p = simt.address %base + %row + %column + 16 : !llvm.ptr<1>, index
    ```
  }];
  let arguments = (ins LLVM_AnyPointer:$base, AnyTypeOf<[Index, I32]>:$uniform,
                       AnyTypeOf<[Index, I32]>:$lane, SI64Attr:$immediate);
  let results = (outs LLVM_AnyPointer:$result);
  let assemblyFormat = [{
    $base `+` $uniform `+` $lane `+` $immediate attr-dict `:` qualified(type($base)) `,` type($lane)
  }];
}

defvar Word = AnyTypeOf<[I8, I16, I32]>;

def Simt_LowBitsOp : Simt_Op<"low_bits", [Pure]> {
  let summary = "The low 32 bits of an address, or all 64 of one in global memory";
  let description = [{
    ```mlir
    %low = simt.low_bits %p : !llvm.ptr<3> to i32
    ```
  }];
  let arguments = (ins LLVM_AnyPointer:$address);
  let results = (outs AnyTypeOf<[I32, I64]>:$result);
  let builders = [OpBuilder<(ins "Value":$address), "build($_builder, $_state, $_builder.getI32Type(), address);">];
  let assemblyFormat = "$address attr-dict `:` qualified(type($address)) `to` type($result)";
}

def Simt_FenceOp : Simt_Op<"fence"> {
  let summary = "Keeps this thread's accesses to global memory from crossing it, as all the device sees them";
  let description = [{
    One that `acquires` only keeps later accesses behind the atomics that came before it.

    ```mlir
    simt.fence
    ```
  }];
  let arguments = (ins UnitAttr:$acquires);
  let assemblyFormat = "attr-dict";
}

def Simt_MultiplyOp : Simt_Op<"multiply", [AttrSizedOperandSegments]> {
  let summary = "A warp's matrix instruction, for a target that has no op of its own for that";
  let description = [{
    The operands are this lane's words of two fragments, and its sums. The chip's table has the instruction.

    ```mlir
    %d:2 = simt.multiply "name" (%a) (%b) (%c0, %c1 : f32, f32) -> f32, f32
    ```
  }];
  let arguments = (ins StrAttr:$instruction, Variadic<I32>:$lhs, Variadic<I32>:$rhs,
                       Variadic<AnyType>:$sums);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = [{
    $instruction ` ` `(` $lhs `)` ` ` `(` $rhs `)` ` ` `(` $sums `:` type($sums) `)` attr-dict `->` type($results)
  }];
}

def Simt_LoadOp : Simt_Op<"load", [AttrSizedOperandSegments]> {
  let summary = "Reads one i8, one i16, or one, two or four i32, in one aligned access";
  let description = [{
    Where `mask` is false it reads nothing, and gives `others`.

    ```mlir
    %x:2 = simt.load %p if %inside else %zero, %zero : i32, i32 : !llvm.ptr<1> -> i32, i32
    ```
  }];
  let arguments = (ins Arg<LLVM_AnyPointer, "", [MemRead]>:$address, Optional<I1>:$mask,
                       Variadic<Word>:$others);
  let results = (outs Variadic<Word>:$words);
  let assemblyFormat = [{
    $address (`if` $mask^ `else` $others `:` type($others))? attr-dict
    `:` qualified(type($address)) `->` type($words)
  }];
  let hasVerifier = 1;
}

def Simt_StoreOp : Simt_Op<"store", [AttrSizedOperandSegments]> {
  let summary = "Writes one i8, one i16, or one, two or four i32, in one aligned access";
  let description = [{
    ```mlir
    simt.store %p, %x, %y if %inside : !llvm.ptr<1>, i32, i32
    ```
  }];
  let arguments = (ins Arg<LLVM_AnyPointer, "", [MemWrite]>:$address, Optional<I1>:$mask,
                       Variadic<Word>:$words);
  let assemblyFormat = [{
    $address `,` $words (`if` $mask^)? attr-dict `:` qualified(type($address)) `,` type($words)
  }];
  let hasVerifier = 1;
}

def Simt_CopyOp : Simt_Op<"copy"> {
  let summary = "Starts a warp's copy of 4 or 16 bytes from each lane's address, to shared memory";
  let description = [{
    All lanes name the same target, and their bytes land there side by side. Where `mask` is false, zeros land.

    ```mlir
    simt.copy 16 from %source to %target if %inside
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPositive]>:$bytes,
                       Arg<LLVM_PointerInAddressSpace<1>, "", [MemRead]>:$source,
                       Arg<LLVM_PointerInAddressSpace<3>, "", [MemWrite]>:$target, Optional<I1>:$mask);
  let assemblyFormat = "$bytes `from` $source `to` $target (`if` $mask^)? attr-dict";
  let hasVerifier = 1;
}

def Simt_CommitOp : Simt_Op<"commit"> {
  let summary = "Closes a group of `simt.copy`, which may be empty";
  let description = [{
    ```mlir
    simt.commit {queue = 1}
    ```
  }];
  let arguments = (ins DefaultValuedAttr<I64Attr, "0">:$queue);
  let assemblyFormat = "attr-dict";
}

def Simt_AwaitOp : Simt_Op<"await"> {
  let summary = "Waits for all of the warp's groups of copies but the last `pending` of its queue";
  let description = [{
    ```mlir
    simt.await 1
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$pending, DefaultValuedAttr<I64Attr, "0">:$queue);
  let assemblyFormat = "$pending attr-dict";
}

def Simt_PackOp : Simt_Op<"pack", [Pure]> {
  let summary = "Puts the bits of some scalars side by side, the first in the lowest";
  let description = [{
    ```mlir
    %word = simt.pack %x, %y : f16, f16 -> i32
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$parts);
  let results = (outs AnySignlessInteger:$whole);
  let assemblyFormat = "$parts attr-dict `:` type($parts) `->` type($whole)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Simt_UnpackOp : Simt_Op<"unpack", [Pure]> {
  let summary = "The reverse of `simt.pack`";
  let description = [{
    ```mlir
    %halves:2 = simt.unpack %word : i32 -> f16, f16
    ```
  }];
  let arguments = (ins AnySignlessInteger:$whole);
  let results = (outs Variadic<AnyType>:$parts);
  let assemblyFormat = "$whole attr-dict `:` type($whole) `->` type($parts)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Simt_ConvertPairOp : Simt_Op<"convert_pair", [
    Pure, AllTypesMatch<["first", "second"]>, AllTypesMatch<["low", "high"]>]> {
  let summary = "Converts two scalars to floats at once, as `arith`'s casts do";
  let description = [{
    Integers are signed unless it says `unsigned`. If it `may_saturate`, the result of an overflow does not matter.

    ```mlir
    %low, %high = simt.convert_pair %x, %y : i8 -> f16
    ```
  }];
  let arguments = (ins AnyType:$first, AnyType:$second, UnitAttr:$is_unsigned, UnitAttr:$may_saturate);
  let results = (outs AnyFloat:$low, AnyFloat:$high);
  let assemblyFormat = [{
    (`unsigned` $is_unsigned^)? (`may_saturate` $may_saturate^)? $first `,` $second attr-dict
    `:` type($first) `->` type($low)
  }];
}

def Simt_AtomicOp : Simt_Op<"atomic", [AllTypesMatch<["value", "result"]>]> {
  let summary = "A relaxed, device-wide read-modify-write that gives the old value";
  let description = [{
    It adds, assigns, or takes a bitwise result or an integer's extreme, on 32 or 64 bits. On some
    chips it adds floats of 16 bits too.

    ```mlir
    %old = simt.atomic addi %p, %x : !llvm.ptr<1>, i32
    ```
  }];
  let arguments = (ins AtomicRMWKindAttr:$kind,
                       Arg<LLVM_AnyPointer, "", [MemRead, MemWrite]>:$address,
                       AnyType:$value);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$kind $address `,` $value attr-dict `:` qualified(type($address)) `,` type($value)";
}

def Simt_CompareExchangeOp : Simt_Op<"compare_exchange", [
    AllTypesMatch<["expected", "value", "result"]>]> {
  let summary = "Atomically writes `value` if memory holds `expected`, and gives what it held";
  let description = [{
    ```mlir
    %held = simt.compare_exchange %p, %expected, %value : !llvm.ptr<1>, i32
    ```
  }];
  let arguments = (ins Arg<LLVM_AnyPointer, "", [MemRead, MemWrite]>:$address,
                       AnyTypeOf<[I32, I64]>:$expected, AnyTypeOf<[I32, I64]>:$value);
  let results = (outs AnyTypeOf<[I32, I64]>:$result);
  let assemblyFormat = [{
    $address `,` $expected `,` $value attr-dict `:` qualified(type($address)) `,` type($value)
  }];
}
