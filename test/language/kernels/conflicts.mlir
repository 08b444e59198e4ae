// Kernels in which layouts meet, on tiles too large for the random ones.
!halves = memref<?x?xf16>
!floats = memref<?x?xf32>
#product = {
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}

// y = (x[:64, :16] x[:16, :64])^T + x[:64] x[:, :64]. The loop's products run on from trip to trip.
func.func @turned_start(%x: !halves {tile.align = 16}, %y: !floats {tile.align = 16, llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : vector<64x64xf32>
  %depth = memref.dim %x, %c0 : !halves
  scf.forall (%i) in (1) {
    %p = vector.transfer_read %x[%c0, %c0], %pad : !halves, vector<64x16xf16>
    %q = vector.transfer_read %x[%c0, %c0], %pad : !halves, vector<16x64xf16>
    %pq = vector.contract #product %p, %q, %zero : vector<64x16xf16>, vector<16x64xf16> into vector<64x64xf32>
    %start = vector.transpose %pq, [1, 0] : vector<64x64xf32> to vector<64x64xf32>
    %sum = scf.for %k = %c0 to %depth step %c32 iter_args(%old = %start) -> vector<64x64xf32> {
      %a = vector.transfer_read %x[%c0, %k], %pad : !halves, vector<64x32xf16>
      %b = vector.transfer_read %x[%k, %c0], %pad : !halves, vector<32x64xf16>
      %new = vector.contract #product %a, %b, %old : vector<64x32xf16>, vector<32x64xf16> into vector<64x64xf32>
      scf.yield %new : vector<64x64xf32>
    }
    vector.transfer_write %sum, %y[%c0, %c0] : vector<64x64xf32>, !floats
  }
  return
}

// y = (x[:, :16] x[:16, :16]) x[:16] + x x. Chained products deal their warps otherwise than lone ones.
func.func @low_rank_start(%x: !halves {tile.align = 16}, %y: !floats {tile.align = 16, llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %pad = arith.constant 0.0 : f16
  %thin = arith.constant dense<0.0> : vector<128x16xf32>
  %zero = arith.constant dense<0.0> : vector<128x128xf32>
  %depth = memref.dim %x, %c0 : !halves
  scf.forall (%i) in (1) {
    %p = vector.transfer_read %x[%c0, %c0], %pad : !halves, vector<128x16xf16>
    %q = vector.transfer_read %x[%c0, %c0], %pad : !halves, vector<16x16xf16>
    %r = vector.transfer_read %x[%c0, %c0], %pad : !halves, vector<16x128xf16>
    %pq = vector.contract #product %p, %q, %thin : vector<128x16xf16>, vector<16x16xf16> into vector<128x16xf32>
    %narrow = arith.truncf %pq : vector<128x16xf32> to vector<128x16xf16>
    %start = vector.contract #product %narrow, %r, %zero : vector<128x16xf16>, vector<16x128xf16> into vector<128x128xf32>
    %sum = scf.for %k = %c0 to %depth step %c16 iter_args(%old = %start) -> vector<128x128xf32> {
      %a = vector.transfer_read %x[%c0, %k], %pad : !halves, vector<128x16xf16>
      %b = vector.transfer_read %x[%k, %c0], %pad : !halves, vector<16x128xf16>
      %new = vector.contract #product %a, %b, %old : vector<128x16xf16>, vector<16x128xf16> into vector<128x128xf32>
      scf.yield %new : vector<128x128xf32>
    }
    vector.transfer_write %sum, %y[%c0, %c0] : vector<128x128xf32>, !floats
  }
  return
}

// y = x^T, in one tile that is larger than shared memory.
func.func @large_transpose(%x: !floats {tile.align = 16}, %y: !floats {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  scf.forall (%i) in (1) {
    %tile = vector.transfer_read %x[%c0, %c0], %pad : !floats, vector<${ROWS:=256}x256xf32>
    %turned = vector.transpose %tile, [1, 0] : vector<${ROWS}x256xf32> to vector<256x${ROWS}xf32>
    vector.transfer_write %turned, %y[%c0, %c0] : vector<256x${ROWS}xf32>, !floats
  }
  return
}

// y = [-right half of x, left half of x], as in a rotary embedding.
func.func @rotate_half(%x: !floats {tile.align = 16}, %y: !floats {tile.align = 16}) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  scf.forall (%i) in (1) {
    %tile = vector.transfer_read %x[%c0, %c0], %pad : !floats, vector<24x128xf32>
    %left = vector.extract_strided_slice %tile {offsets = [0, 0], sizes = [24, 64], strides = [1, 1]} : vector<24x128xf32> to vector<24x64xf32>
    %right = vector.extract_strided_slice %tile {offsets = [0, 64], sizes = [24, 64], strides = [1, 1]} : vector<24x128xf32> to vector<24x64xf32>
    %negated = arith.negf %right : vector<24x64xf32>
    %half = vector.insert_strided_slice %negated, %tile {offsets = [0, 0], strides = [1, 1]} : vector<24x64xf32> into vector<24x128xf32>
    %whole = vector.insert_strided_slice %left, %half {offsets = [0, 64], strides = [1, 1]} : vector<24x64xf32> into vector<24x128xf32>
    vector.transfer_write %whole, %y[%c0, %c0] : vector<24x128xf32>, !floats
  }
  return
}
