// Copies the runs that `live` picks, RUN elements at each offset, and gives zeros for the others.
!line = memref<?x${T:=i8}>
!offsets = vector<${LANES:=64}xi32>
!mask = vector<${LANES}xi1>
!tile = vector<${LANES}x${RUN:=1}x${T}>

func.func @copy(%x: !line, %y: !line, %z: !line, %lanes: memref<${LANES}xi32>, %live: memref<${LANES}xi1>, %uniform: index) {
  %none = arith.constant 0 : i32
  %false = arith.constant false
  scf.forall (%c0) in (1) {
    %offsets = vector.transfer_read %lanes[${FIRST:=%c0}], %none : memref<${LANES}xi32>, !offsets
    %mask = vector.transfer_read %live[${FIRST}], %false : memref<${LANES}xi1>, !mask
    %tile = tile.buffer_load %x[%uniform + %offsets + ${IMMEDIATE:=0}] mask %mask : !mask ${CACHE:=}
        : !line, !offsets to !tile
    tile.buffer_store %tile, %y[%uniform + %offsets + ${IMMEDIATE}] mask %mask : !mask ${CACHE}
        : !line, !offsets from !tile
    tile.buffer_store %tile, %z[%c0 + %offsets + 0] : !line, !offsets from !tile
  }
  return
}
