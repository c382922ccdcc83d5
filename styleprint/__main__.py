from styleprint.commands.console import main

if __name__ == "__main__":
    main()
