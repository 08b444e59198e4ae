// What ops say of themselves, so that passes need not know them by name.
include "mlir/IR/OpBase.td"

def Tile_AccessInterface : OpInterface<"AccessOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{
    An op that reads or writes a tile of a memref. To find the tile's element at coordinates c, start
    at `indices`. Move by c[d] along the memref's dimension `dims[d]`, for each d where that is not
    negative. Then move by `offsets[c]` elements. An element is skipped if `mask` is false for it, or
    if it is past the end of a dimension that is not marked `in_bounds`.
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
    stages all follow from what it says here. An op without this interface is assumed to write its
    buffer operands, if it has side effects.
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

def Tile_Multiplies : OpInterface<"MultiplyOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{ An op that issues a matrix instruction, wherever its sums lie. }];
  let methods = [
    InterfaceMethod<"The name of a row in the chip's table, or null until one is chosen.",
                    "::mlir::StringAttr", "getInstructionAttr">,
  ];
}

def Tile_Product : OpInterface<"ProductOpInterface", [Tile_Multiplies]> {
  let cppNamespace = "::mlir::tile";
  let description = [{
    An op that computes acc + a x b. Its operands are a, b and acc, in that order, and then any scales.
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::Operation::operand_range", "getScales">,
    InterfaceMethod<"", "bool", "getPacked">,
  ];
}

def Tile_FixedLayout : OpInterface<"FixedLayoutOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{ An op that takes or gives one tile, and can do so in only one layout. }];
  let methods = [InterfaceMethod<"", "::mlir::tile::LayoutAttr", "getLayout">];
}

defvar SharedUser = DeclareOpInterfaceMethods<Tile_SharedUser>;
defvar SharedOwner = Tile_SharedOwner;
defvar declareFootprint = "std::optional<::mlir::tile::Footprint> getFootprint();";

class Tile_Trait<string name> : NativeOpTrait<name> { let cppNamespace = "::mlir::tile"; }

// Its result is another name for all or part of its first operand's memory.
def BufferView : Tile_Trait<"BufferView">;

// It works in the layout of its first operand, and not in that of a result.
def FollowsOperand : Tile_Trait<"FollowsOperand">;
