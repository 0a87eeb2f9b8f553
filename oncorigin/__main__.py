from oncorigin.cli.app import main

main()
