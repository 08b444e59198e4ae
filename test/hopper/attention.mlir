// Query i sees the keys in (i - window, i]. Each row's log-sum-exp, in base 2, is a second output.
!heads = memref<?x?x${D:=64}xf16>
!queries = vector<${BM:=128}x${D}xf16>
!keys = vector<${BN:=64}x${D}xf16>
!scores = vector<${BM}x${BN}xf32>
!weights = vector<${BM}x${BN}xf16>
!places = vector<${BM}x${BN}xindex>
!mask = vector<${BM}x${BN}xi1>
!stat = vector<${BM}xf32>
!column = vector<${BM}x1xf32>
!acc = vector<${BM}x${D}xf32>
#mk = affine_map<(m, n, k) -> (m, k)>
#nk = affine_map<(m, n, k) -> (n, k)>
#kn = affine_map<(m, n, k) -> (k, n)>
#mn = affine_map<(m, n, k) -> (m, n)>
#qk = {indexing_maps = [#mk, #nk, #mn], iterator_types = ["parallel", "parallel", "reduction"]}
#pv = {indexing_maps = [#mk, #kn, #mn], iterator_types = ["parallel", "parallel", "reduction"]}

func.func private @visible(%i: index, %j: index, %window: index) -> !mask {
  %r = vector.step : vector<${BM}xindex>
  %c = vector.step : vector<${BN}xindex>
  %r_column = vector.shape_cast %r : vector<${BM}xindex> to vector<${BM}x1xindex>
  %rows = vector.broadcast %r_column : vector<${BM}x1xindex> to !places
  %columns = vector.broadcast %c : vector<${BN}xindex> to !places
  %lead = arith.subi %i, %j : index
  %leads = vector.broadcast %lead : index to !places
  %last = arith.addi %rows, %leads : !places
  %age = arith.subi %last, %columns : !places
  %windows = vector.broadcast %window : index to !places
  %mask = arith.cmpi ult, %age, %windows : !places
  return %mask : !mask
}

func.func @attention(%q: !heads {tile.align = 16}, %k: !heads {tile.align = 16},
                     %v: !heads {tile.align = 16}, %o: !heads {tile.align = 16},
                     %lse: memref<?x?xf32> {llvm.noalias}, %window: index)
    attributes {tile.warps = ${WARPS:=8}} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bn = arith.constant ${BN} : index
  %pad = arith.constant 0.0 : f16
  %no_scores = arith.constant dense<0.0> : !scores
  %hidden = arith.constant dense<0xFF800000> : !scores
  %lowest = arith.constant dense<-1.0e4> : !stat
  %no_total = arith.constant dense<0.0> : !stat
  %no_acc = arith.constant dense<0.0> : !acc
  %head_count = memref.dim %q, %c0 : !heads
  %length = memref.dim %q, %c1 : !heads
  scf.forall (%h, %i) = (0, 0) to (%head_count, %length) step (1, ${BM}) {
    %queries = vector.transfer_read %q[%h, %i, %c0], %pad : !heads, !queries
    %oldest = affine.max affine_map<(i)[window] -> (i - window + 1, 0)>(%i)[%window]
    %end = affine.min affine_map<(i)[length] -> (i + ${BM}, length)>(%i)[%length]
    %final:3 = scf.for %j = ${START:=%oldest} to %end step %bn
        iter_args(%top = %lowest, %total = %no_total, %acc = %no_acc) -> (!stat, !stat, !acc) {
      %early_values = vector.transfer_read %v[%h, %j, %c0], %pad : !heads, !keys
      %keys = vector.transfer_read %k[%h, %j, %c0], %pad : !heads, !keys
      %raw = vector.contract #qk %queries, %keys, %no_scores : !queries, !keys into !scores
      %visible = func.call @visible(%i, %j, %window) : (index, index, index) -> !mask
      %scores = arith.select %visible, %raw, %hidden : !mask, !scores

      %new_top = vector.multi_reduction <maxnumf>, %scores, %top [1] : !scores to !stat
      %top_column = vector.shape_cast %new_top : !stat to !column
      %tops = vector.broadcast %top_column : !column to !scores
      %below = arith.subf %scores, %tops : !scores
      %p = math.exp2 %below fastmath<afn> : !scores
      %drop = arith.subf %top, %new_top : !stat
      %fade = math.exp2 %drop fastmath<afn> : !stat
      %faded_total = arith.mulf %total, %fade : !stat
      %new_total = vector.multi_reduction <add>, %p, %faded_total [1] : !scores to !stat
      %fade_column = vector.shape_cast %fade : !stat to !column
      %fades = vector.broadcast %fade_column : !column to !acc
      %faded_acc = arith.mulf %acc, %fades : !acc

      %weights = arith.truncf %p : !scores to !weights
      %new_acc = vector.contract #pv %weights, ${VALUES:=%early_values}, %faded_acc : !weights, !keys into !acc
      scf.yield %new_top, %new_total, %new_acc : !stat, !stat, !acc
    } {tile.stages = ${STAGES:="auto"}}
    %total_column = vector.shape_cast %final#1 : !stat to !column
    %totals = vector.broadcast %total_column : !column to !acc
    %mean = arith.divf %final#2, %totals fastmath<arcp> : !acc
    %out = arith.truncf %mean : !acc to !queries
    vector.transfer_write %out, %o[%h, %i, %c0] : !queries, !heads
    %log = math.log2 %final#1 : !stat
    %whole = arith.addf %log, %final#0 : !stat
    vector.transfer_write %whole, %lse[%h, %i] : !stat, memref<?x?xf32>
  }
  return
}
