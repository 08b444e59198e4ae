// What ops say of themselves, so that passes need not know them by name.
include "mlir/IR/OpBase.td"

def Tile_AccessInterface : OpInterface<"AccessOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{
    An op that touches a tile of global memory. The element at coordinates c is the memref's at
    `indices`, moved by c[d] along the memref's dimension `dims[d]` where that is not negative, and
    then by `offsets[c]` elements. It is left alone where `mask` is false, and past the end of a
    dimension that is not marked `in_bounds`.
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::TypedValue<::mlir::MemRefType>", "getMemref">,
    InterfaceMethod<"", "::mlir::Operation::operand_range", "getIndices">,
    InterfaceMethod<"", "::llvm::ArrayRef<int64_t>", "getDims">,
    InterfaceMethod<"", "::llvm::ArrayRef<bool>", "getInBounds">,
    InterfaceMethod<"", "::mlir::Value", "getOffsets">,
    InterfaceMethod<"", "::mlir::Value", "getMask">,
    InterfaceMethod<"", "::mlir::VectorType", "getTileType">,
  ];
  let verify = "return ::mlir::tile::verifyAccess($_op);";
}

def Tile_SharedUser : OpInterface<"SharedUserOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{
    An op that touches shared memory. Barriers, proxy fences, swizzles and the order of pipelined
    stages all follow from what it says here. `sharedUsesOf` takes any other op that has a buffer
    and side effects to write it.
  }];
  let methods = [
    InterfaceMethod<"", "::llvm::SmallVector<::mlir::tile::SharedUse>", "getSharedUses">,
    InterfaceMethod<"Whether all threads meet at a barrier between its start and its end.",
                    "bool", "synchronizes", (ins), "", "return false;">,
  ];
}

def Tile_SharedOwner : OpInterface<"SharedOwnerOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{ An op whose result may take shared memory, which `allocate-shared` places. }];
  let methods = [
    InterfaceMethod<"Nothing if it takes none, or an amount that only the launcher knows.",
                    "std::optional<::mlir::tile::Footprint>", "getFootprint">,
    InterfaceMethod<"", "std::optional<uint64_t>", "getByteOffset">,
    InterfaceMethod<"", "void", "setByteOffset", (ins "std::optional<uint64_t>":$offset)>,
  ];
}

def Tile_Product : OpInterface<"ProductOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{ acc + a x b, where those are its operands 2, 0 and 1. }];
  let methods = [
    InterfaceMethod<"The name of a row in the chip's table, or null until one is chosen.",
                    "::mlir::StringAttr", "getInstructionAttr">,
  ];
}

class Tile_Trait<string name> : NativeOpTrait<name> { let cppNamespace = "::mlir::tile"; }

// Its result is another name for all or part of its first operand's memory.
def BufferView : Tile_Trait<"BufferView">;

// It works in the layout of its first operand, and not in that of a result.
def FollowsOperand : Tile_Trait<"FollowsOperand">;
