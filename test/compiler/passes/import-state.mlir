// RUN: tilec-opt %s --import-state --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=call --implicit-check-not=unreached

func.func private @epoch() -> i32 attributes {tile.hidden = "epoch"}
func.func private @first() -> i64 attributes {tile.state = "first"}
func.func private @unreached() -> i8 attributes {tile.state = "unreached"}
func.func private @second() -> f32 attributes {tile.state = "second"}
func.func private @room() -> memref<?xf32, 3> attributes {tile.hidden = "room"}

// The state comes first, in the order of its declarations, and hidden arguments last.
// CHECK-LABEL: @order
// CHECK-SAME: i64 {tile.name = "first", tile.origin = "state"}
// CHECK-SAME: f32 {tile.name = "second", tile.origin = "state"}
// CHECK-SAME: memref<f32>
// CHECK-SAME: i32 {tile.name = "epoch", tile.origin = "hidden"}
// CHECK-SAME: %[[LENGTH:[a-z0-9]+]]: index {tile.name = "room", tile.origin = "hidden"})
// CHECK: tile.memory shared "room"{{.*}}%[[LENGTH]]
func.func @order(%out: memref<f32>) {
  %room = call @room() : () -> memref<?xf32, 3>
  %second = call @second() : () -> f32
  %epoch = call @epoch() : () -> i32
  %first = call @first() : () -> i64
  %again = call @second() : () -> f32
  return
}

// CHECK-LABEL: @reaches_nothing()
func.func @reaches_nothing() {
  return
}

// -----

func.func private @one() -> i32 attributes {tile.state = "seed"}
// expected-error @below {{"seed" is declared both as 'i64' and as 'i32'}}
func.func private @other() -> i64 attributes {tile.state = "seed"}

func.func @two_types() {
  %x = call @one() : () -> i32
  %y = call @other() : () -> i64
  return
}

// -----

// expected-error @below {{the name x is already that of one of @clash's arguments; rename either}}
func.func private @x() -> i32 attributes {tile.hidden = "x"}

func.func @clash(%own: i32 {tile.name = "x"}) {
  %x = call @x() : () -> i32
  return
}
