from runtime.gem.cli import main

main()
