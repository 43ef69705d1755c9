"""What the black-box tests share. `synthetic` shows how to write a trace.dat."""
