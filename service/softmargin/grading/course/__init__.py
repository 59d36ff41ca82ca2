"""What stands around one question in a course: assignments, exports of a class, sheets and autograders."""
