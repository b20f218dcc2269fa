package parse

import (
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// Verb says what a command does.
type Verb uint8

// The commands that are read.
const (
	CreateView Verb = iota
	DropView
	CreateDatabase
	DropDatabase
	Use
	CreateTable
	DropTable
	Truncate
	Insert
	Describe
	ShowColumns
	ShowPartitions
	ShowTables
	ShowDatabases
)

// Command is a statement other than a query. Each verb sets the fields that it has a clause for.
type Command struct {
	Verb    Verb
	Name    []string
	Lenient bool // IF EXISTS, or IF NOT EXISTS
	Replace bool // OR REPLACE, or OVERWRITE
	Cascade bool
	Query   string // as text
	Pattern string

	Columns     []*pb.DataType_StructField
	Format      string
	Options     map[string]string
	PartitionBy []string
	Fixed       map[string]string // the values that PARTITION gives to some of PartitionBy
	Into        []string          // the columns that an insert names
}

// ReadCommand returns nil if a statement is a query. It raises no error: it
// declines whatever it cannot follow.
func ReadCommand(settings *conf.Settings, text string) (command *Command) {
	word := (&lexer{text: text}).next().key
	if !commandWords[word] {
		return nil
	}
	if setOf("CREATE DROP USE TRUNCATE INSERT DESC DESCRIBE SHOW")[word] {
		p := newParser(settings, text)
		if fault.Try(func() { command = p.command() }) != nil || p.objection != nil {
			command = nil
		}
		for p.accept(";") {
			continue
		}
		if command != nil && (command.Query != "" || p.peek(0).kind == endToken) {
			return command
		}
	}
	panic(fault.Declined("the SQL statement %s", word))
}

func (p *parser) command() *Command {
	switch {
	case p.accept("CREATE"):
		return p.create()
	case p.accept("INSERT"):
		return p.insert()
	case p.accept("DROP", "VIEW"):
		return &Command{Verb: DropView, Lenient: p.accept("IF", "EXISTS"), Name: p.qualifiedName()}
	case p.accept("DROP", "TABLE"):
		c := &Command{Verb: DropTable, Lenient: p.accept("IF", "EXISTS"), Name: p.qualifiedName()}
		p.accept("PURGE")
		return c
	case p.accept("DROP", "DATABASE"), p.accept("DROP", "SCHEMA"):
		return &Command{Verb: DropDatabase, Lenient: p.accept("IF", "EXISTS"), Name: p.qualifiedName(), Cascade: p.acceptOne("CASCADE", "RESTRICT") == "CASCADE"}
	case p.accept("USE"):
		p.acceptOne("DATABASE", "SCHEMA")
		return &Command{Verb: Use, Name: p.qualifiedName()}
	case p.accept("TRUNCATE", "TABLE"):
		return &Command{Verb: Truncate, Name: p.qualifiedName()}
	case p.acceptOne("DESC", "DESCRIBE") != "":
		if p.accept("TABLE"); keywords[p.peek(0).key] && !p.sees("DEFAULT", ".") {
			return nil
		}
		return &Command{Verb: Describe, Name: p.qualifiedName()}
	case p.accept("SHOW", "COLUMNS", "IN"), p.accept("SHOW", "COLUMNS", "FROM"):
		return &Command{Verb: ShowColumns, Name: p.qualifiedName()}
	case p.accept("SHOW", "PARTITIONS"):
		return &Command{Verb: ShowPartitions, Name: p.qualifiedName()}
	case p.accept("SHOW", "DATABASES"), p.accept("SHOW", "SCHEMAS"):
		return &Command{Verb: ShowDatabases, Pattern: p.namePattern()}
	case p.accept("SHOW", "TABLES"):
		c := &Command{Verb: ShowTables}
		if p.acceptOne("IN", "FROM") != "" {
			c.Name = p.qualifiedName()
		}
		c.Pattern = p.namePattern()
		return c
	}
	return nil
}

func (p *parser) namePattern() string {
	if p.accept("LIKE") || p.peek(0).kind == stringToken {
		return p.oneString()
	}
	return "*"
}

func (p *parser) oneString() string {
	if p.peek(0).kind != stringToken {
		panic(p.unexpected())
	}
	return unquote(p.take().text)
}

// restAsQuery returns the rest of the text, which must begin as a query does.
func (p *parser) restAsQuery() string {
	if !queryWords[p.peek(0).key] {
		panic(p.unexpected())
	}
	return p.text[p.peek(0).start:]
}

func (p *parser) create() *Command {
	replace := p.accept("OR", "REPLACE")
	switch {
	case p.accept("TEMP", "VIEW"), p.accept("TEMPORARY", "VIEW"):
		c := &Command{Verb: CreateView, Replace: replace, Name: p.qualifiedName()}
		p.expect("AS")
		c.Query = p.restAsQuery()
		return c
	case replace:
	case p.acceptOne("DATABASE", "SCHEMA") != "":
		return &Command{Verb: CreateDatabase, Lenient: p.accept("IF", "NOT", "EXISTS"), Name: p.qualifiedName()}
	case p.accept("TABLE"):
		return p.createTable()
	}
	return nil
}

func (p *parser) createTable() *Command {
	c := &Command{Verb: CreateTable, Lenient: p.accept("IF", "NOT", "EXISTS"), Name: p.qualifiedName()}
	if p.accept("(") {
		c.Columns = p.columns().GetStruct().GetFields()
		p.expect(")")
	}
	if p.accept("USING") {
		c.Format = p.identifier()
	}
	for {
		switch {
		case c.Options == nil && c.Format != "" && p.accept("OPTIONS"):
			c.Options = map[string]string{}
			if pairs := enclosed(p, func() string { return p.option(c.Options) }); len(pairs) > len(c.Options) {
				return nil
			}
		case c.PartitionBy == nil && p.accept("PARTITIONED", "BY"):
			declared := len(c.Columns)
			c.PartitionBy = enclosed(p, func() string {
				name := p.declaredName()
				if !p.sees(",") && !p.sees(")") {
					c.Columns = append(c.Columns, p.field(name, p.dataType()))
				}
				return name
			})
			if typed := len(c.Columns) - declared; typed > 0 && (typed < len(c.PartitionBy) || declared == 0) {
				return nil
			}
		case c.Columns == nil && p.accept("AS"):
			c.Query = p.restAsQuery()
			return c
		case c.Columns == nil:
			return nil
		default:
			return c
		}
	}
}

// option reads a key and its value into a map, and returns the key.
func (p *parser) option(into map[string]string) (key string) {
	if p.peek(0).kind == stringToken {
		key = p.oneString()
	} else {
		key = strings.Join(p.qualifiedName(), ".")
	}
	p.accept("=")
	if truth := p.acceptOne("TRUE", "FALSE"); truth != "" {
		into[key] = strings.ToLower(truth)
	} else {
		into[key] = p.oneString()
	}
	return key
}

func (p *parser) insert() *Command {
	c := &Command{Verb: Insert, Replace: p.accept("OVERWRITE"), Fixed: map[string]string{}}
	if !c.Replace {
		p.expect("INTO")
	}
	p.accept("TABLE")
	if c.Name = p.qualifiedName(); p.accept("PARTITION") {
		c.PartitionBy = enclosed(p, func() string {
			name := p.declaredName()
			switch {
			case !p.accept("="):
			case p.peek(0).kind == numberToken && strings.Trim(p.peek(0).text, "0123456789") == "" && (p.peek(0).text[0] != '0' || p.peek(0).text == "0"):
				c.Fixed[name] = p.take().text
			default:
				c.Fixed[name] = p.oneString()
			}
			return name
		})
	}
	if p.sees("(") && !queryWords[p.peek(1).key] {
		c.Into = enclosed(p, p.declaredName)
	}
	if p.sees("WITH") && p.peek(1).key == "(" { // options, and not a query
		return nil
	}
	c.Query = p.restAsQuery()
	return c
}
