import sys

from delegation.hook import main

main(sys.argv[1:])
