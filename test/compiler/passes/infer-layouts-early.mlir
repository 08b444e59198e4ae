// RUN: %exits 1 tilec %s -t sm_80 --pipeline 'func.func(infer-layouts)' --emit mlir -o - 2>&1 | FileCheck %s

func.func @unnormalized(%n: index) attributes {tile.warps = 1} {
  // CHECK: :[[@LINE+1]]:11: error: this tile can have no layout; run normalize before this pass
  %tile = scf.index_switch %n -> vector<64xindex> default {
    %step = vector.step : vector<64xindex>
    scf.yield %step : vector<64xindex>
  }
  %twice = arith.addi %tile, %tile : vector<64xindex>
  return
}
