add_python_test(schedule.by-hand test_by_hand.py)
add_python_test(schedule.fit test_fit.py)
