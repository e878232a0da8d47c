from plygym.cli import main

main()
