from runtime._cli.main import main

main()
